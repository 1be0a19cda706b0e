# Both bases must have the same Node and C library. The first also needs g++, make and Python.
ARG BUILD_BASE=node:22-bookworm
ARG BASE=node:22-bookworm-slim

FROM ${BUILD_BASE} AS build
WORKDIR /app
COPY . .
RUN npm ci --include dev \
  && npm prune --omit dev --ignore-scripts \
  && mkdir -p /out/build/Release \
  && cp build/Release/eforest.node /out/build/Release/ \
  && cp -r --parents package.json node_modules dist python src/web /out/

FROM ${BASE}
COPY --from=build /out /app
RUN chmod +x /app/dist/src/cli/main.js \
  && ln -s /app/dist/src/cli/main.js /usr/local/bin/eforest \
  && install -d -o 1000 -g 1000 /models
USER 1000:1000
WORKDIR /models
VOLUME /models
EXPOSE 8080
HEALTHCHECK CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT ?? 8080}/healthz`).then((reply) => process.exit(reply.ok ? 0 : 1))"]
# The shell finds the models, and exec hands it the signals.
CMD ["sh", "-c", "exec eforest serve /models/*.eforest --host 0.0.0.0"]
