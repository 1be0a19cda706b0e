import { once } from 'node:events';

/** Lets a test pause the server, so that requests hang, and stop it, so that they are refused. */
export function outagesOf(app) {
  let [gate, resume] = [null, () => {}];
  let port = 0;
  const held = new Set();
  app.addHook('onRequest', async (request, reply) => {
    if (gate === null || !gate.pattern.test(request.url)) return;
    held.add(request);
    reply.raw.on('close', () => held.delete(request));
    await gate.opened;
  });
  return {
    /** The requests that wait, and that the page has not given up. */
    held,
    pause(pattern = /./) {
      gate = { pattern, opened: new Promise((open) => (resume = open)) };
    },
    /** Those that are held stay so. */
    takeNewRequests() {
      gate = null;
    },
    resume() {
      gate = null;
      resume();
    },
    async stop() {
      port = app.server.address().port;
      app.server.close().closeAllConnections();
      await once(app.server, 'close');
    },
    restart: () => once(app.server.listen(port, '127.0.0.1'), 'listening'),
  };
}
