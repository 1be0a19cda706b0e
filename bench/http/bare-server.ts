/** The least that Fastify can do with a request: parse its body, and answer with an empty object. */
import Fastify from 'fastify';
import { unpack } from 'msgpackr';

const app = Fastify();
app.addContentTypeParser('application/msgpack', { parseAs: 'buffer' }, (_request, body, done) =>
  done(null, unpack(body as Buffer)),
);
app.post('/', () => ({}));
console.log(await app.listen({ host: '127.0.0.1', port: 0 }));
