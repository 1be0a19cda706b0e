import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { serialize } from 'node:v8';
import { Packr } from 'msgpackr';
import pino from 'pino';
import { describe, expect, test } from 'vitest';
import { conformRows } from '#src/data/infer/conform.js';
import { writeToBuffer } from '#src/data/io/write.js';
import { createPool, train } from '#src/index.js';
import { Admission } from '#src/server/front/admission.js';
import { toPortable } from '#src/server/protocol/portable.js';
import { createQueueCounters, QueueCounters } from '#src/server/queue-counters.js';
import { quiet, randomBytes, rowsOf } from '../support/helpers.js';
import { until } from '../support/processes.js';
import { serviceOf } from '../support/service.js';

const msgpack = new Packr({ useRecords: false });
const [JSON_TYPE, MSGPACK, NPY, _CSV] = [
  'application/json',
  'application/msgpack',
  'application/x-npy',
  'text/csv',
];
const records = Array.from({ length: 4000 }, (_, i) => ({
  key: `k${i}`,
  size: i % 97,
  town: ['Köln', 'Oslo', null][i % 3],
}));
const pool = createPool({ workers: 2 });
const forests = {
  m: await train(randomBytes(400, 6), { trees: 20, pool }),
  t: await train(records, { id: 'key', trees: 30, pool }),
};

const deep = await train(randomBytes(50, 6), { trees: 500, method: 'random', sample: 0, pool });
/** For the tests that need no settings or counts of their own. */
const { app } = serviceOf(forests);

const post = (app, route, type, payload, headers = {}) =>
  app.inject({
    method: 'POST',
    url: `/v1/models/${route}`,
    headers: { 'content-type': type, ...headers },
    payload,
  });
const metric = async (app, name) =>
  Number(
    (await app.inject('/metrics')).body
      .split('\n')
      .find((line) => line.startsWith(name))
      ?.split(' ')
      .at(-1),
  );

/** toEqual takes seconds on so many values. */
const expectSameJson = (actual, expected) => expect(JSON.stringify(actual)).toBe(JSON.stringify(expected));

const headOf = (length, more = '') =>
  `POST /v1/models/m/encode HTTP/1.1\r\nHost: x\r\nContent-Type: ${JSON_TYPE}\r\nContent-Length: ${length}\r\n${more}\r\n`;

/** A request of which only the head is sent. */
async function begin(app, length, more) {
  if (!app.server.listening) await app.listen({ host: '127.0.0.1', port: 0 });
  const socket = connect(app.server.address().port, '127.0.0.1').on('error', () => {});
  socket.write(headOf(length, more));
  return { socket, reply: once(socket, 'data').then(String, String) };
}

test('a token guards all but health and the page', async () => {
  const { app } = serviceOf(forests, { token: 'secret' });
  const statusOf = async (url, authorization) =>
    (await app.inject({ url, headers: authorization && { authorization } })).statusCode;
  for (const url of ['/v1/models', '/v1/models/m', '/metrics', '/openapi.json']) {
    expect([
      await statusOf(url),
      await statusOf(url, 'Bearer secreT'),
      await statusOf(url, 'bearer secret'),
    ]).toEqual([401, 401, 200]);
  }
  expect([await statusOf('/healthz'), await statusOf('/readyz')]).toEqual([200, 200]);
  const refused = await post(app, 'm/encode', JSON_TYPE, { rows: [] });
  expect([refused.json().code, refused.headers['www-authenticate']]).toEqual(['UNAUTHORIZED', 'Bearer']);
});

describe('large bodies', () => {
  test('give what the library gives', async () => {
    const rows = randomBytes(20_000, 6, 3);
    const codes = await forests.m.encode(rows, quiet);
    expectSameJson(
      (await post(app, 'm/encode', JSON_TYPE, { rows: rowsOf(rows) })).json().codes,
      rowsOf(codes),
    );
    const decoded = await post(app, 'm/decode', NPY, await writeToBuffer('npy', codes));
    expect(decoded.rawPayload.equals(await writeToBuffer('npy', await forests.m.decode(codes)))).toBe(true);
  });

  test('keep labels, identifiers and warnings', async () => {
    const rows = [...records, { key: 'new', size: 1, town: 'Bern' }];
    const encoded = await post(app, 't/encode', JSON_TYPE, { rows });
    expect(encoded.json().warnings).toMatchObject([
      { code: 'UNSEEN_CATEGORY', message: expect.stringContaining('Bern') },
    ]);
    expectSameJson((await post(app, 't/decode', JSON_TYPE, encoded.body)).json().rows.slice(0, -1), records);
    const codes = await forests.t.encode(rows, quiet);
    expectSameJson(
      (await post(app, 't/rules', JSON_TYPE, encoded.body)).json().rules,
      await forests.t.rules(codes),
    );
    const scored = (await post(app, 't/score', JSON_TYPE, { rows })).json();
    expect([scored.scores, scored.warnings.length]).toEqual([(await forests.t.score(rows, quiet)).scores, 1]);
  });

  test('keep their errors', async () => {
    const reply = await post(app, 't/encode', JSON_TYPE, { rows: [...records, { size: 'big', town: null }] });
    expect([reply.statusCode, reply.json().message]).toEqual([400, expect.stringContaining('"big"')]);
  });
});

test('a model with many labels is worked on by the back end, and gives the same', async () => {
  const rows = Array.from({ length: 50_001 }, (_, i) => ({ name: `n${i}`, z: i % 5 }));
  const many = await train(rows, { trees: 3, types: { name: 'category' }, sample: 0, pool, ...quiet });
  const { app } = serviceOf({ many });
  const given = [rows[7], { name: 'new', z: 1 }];
  const codes = await many.encode(given, quiet);
  // Only the labels that a request adds go from thread to thread.
  expect(
    serialize({ ...toPortable(conformRows(given, many.schema), many.schema), data: null }).length,
  ).toBeLessThan(200);
  const encoded = await post(app, 'many/encode', JSON_TYPE, { rows: given });
  expect(encoded.json()).toMatchObject({ codes: rowsOf(codes), warnings: [{ code: 'UNSEEN_CATEGORY' }] });
  expect((await post(app, 'many/decode', JSON_TYPE, encoded.body)).json().rows).toEqual(
    (await many.decode(codes)).records(),
  );
  expect((await app.inject('/v1/models/many')).json().schema.columns[0].labels).toHaveLength(50_001);
});

test('metrics have each fingerprint, and count the scored rows past percentile 99', async () => {
  const { app } = serviceOf(forests);
  const rows = [...records.slice(0, 9), { size: 5000, town: 'Bern' }];
  const { percentiles } = (await post(app, 't/score', JSON_TYPE, { rows })).json();
  await until(async () => (await metric(app, 'eforest_scored_rows_total{model="t"}')) === 10);
  expect(percentiles.at(-1)).toBeGreaterThan(99);
  expect(await metric(app, 'eforest_unusual_rows_total')).toBe(percentiles.filter((p) => p > 99).length);
  expect(await metric(app, `eforest_model_info{model="t",fingerprint="${forests.t.info.fingerprint}"}`)).toBe(
    1,
  );
});

test('repair is an option, and its report is in the reply', async () => {
  const [code] = rowsOf(await forests.m.encode(randomBytes(1, 6)));
  const reply = await post(app, 'm/decode', JSON_TYPE, { codes: [code.with(3, 9999)], repair: true });
  expect(reply.json()).toMatchObject({ repairs: [{ row: 0, trees: [3] }], warnings: [{ code: 'REPAIRED' }] });
});

test.each([
  ['empty maps', MSGPACK, msgpack.pack({ rows: new Array(500_000).fill({}) }), 413, /would swell/],
  ['empty arrays', JSON_TYPE, JSON.stringify({ rows: new Array(500_000).fill([]) }), 413, /would swell/],
  [
    'deep arrays',
    JSON_TYPE,
    `{"rows":${'['.repeat(99_000)}${']'.repeat(99_000)}}`,
    413,
    /limit is 64 levels/,
  ],
  [
    'an array that claims 2^32 items',
    MSGPACK,
    Buffer.from('81a4726f7773ddffffffff00', 'hex'),
    400,
    /claims more/,
  ],
  ["the parser's own records", MSGPACK, new Packr({ useRecords: true }).pack({ rows: [] }), 400, /extension/],
])('%s are refused before they are parsed', async (_, type, payload, status, message) => {
  const reply = await post(app, 't/encode', type, payload);
  expect([reply.statusCode, reply.json().message]).toEqual([status, expect.stringMatching(message)]);
});

test('a full queue refuses large requests at once, still serves small ones, and empties', async () => {
  const { app, stop } = serviceOf(forests, { maxQueueBytes: 2 ** 21 });
  const holder = await begin(app, 1_500_000);
  holder.socket.write(' '.repeat(1_400_000));
  await until(async () => (await metric(app, 'eforest_queue_bytes')) > 1_400_000);
  const refused = await begin(app, 1_500_000);
  expect(await refused.reply).toMatch(/^HTTP\/1.1 503.*retry-after: 1.*"BUSY"/s);
  expect((await post(app, 'm/encode', JSON_TYPE, { rows: [[1, 2, 3, 4, 5, 6]] })).statusCode).toBe(200);
  expect(await (await begin(app, 2 ** 26 + 1)).reply).toMatch(/^HTTP\/1.1 413/);
  holder.socket.destroy();
  await until(async () => (await metric(app, 'eforest_queue_bytes')) === 0);
  await stop();
});

test('of two requests that outgrow the queue, the older is served, whichever front ends have them', () => {
  const counters = new QueueCounters(createQueueCounters(2));
  const [one, other] = [0, 1].map((place) => new Admission(2 ** 23, counters, place));
  const [older, newer] = [other.admit(2 ** 21), one.admit(2 ** 21)];
  expect(() => newer.hold(2 ** 24)).toThrow('queue is full');
  older.hold(2 ** 24);
  expect(() => one.admit(2 ** 21)).toThrow('queue is full');
  older.release();
  newer.hold(2 ** 24);
  newer.release();
  expect([counters.total('requests'), counters.total('kibibytes')]).toEqual([0, 0]);
});

test('uploads that declare much and send nothing keep nobody out', async () => {
  const { app, stop } = serviceOf(forests);
  const stalled = [];
  for (let i = 0; i < 5; i++) stalled.push(await begin(app, 56e6));
  await until(async () => (await metric(app, 'eforest_queue_requests')) === 5);
  expect(await metric(app, 'eforest_queue_bytes')).toBeLessThan(2 ** 20);
  expect((await post(app, 'm/encode', JSON_TYPE, { rows: rowsOf(randomBytes(20_000, 6)) })).statusCode).toBe(
    200,
  );
  for (const { socket } of stalled) socket.destroy();
  await stop();
});

test('a client that waits for 100 Continue hears first that its body is too long', async () => {
  const { app, stop } = serviceOf(forests);
  const [fits, long] = [
    await begin(app, 100, 'Expect: 100-continue\r\n'),
    await begin(app, 2 ** 26 + 1, 'Expect: 100-continue\r\n'),
  ];
  expect([await fits.reply, await long.reply]).toEqual([
    expect.stringMatching(/^HTTP\/1.1 100/),
    expect.stringMatching(/^HTTP\/1.1 413/),
  ]);
  fits.socket.destroy();
  await stop();
});

test.each([
  [
    'headers that are too long',
    `GET /healthz HTTP/1.1\r\nHost: x\r\nX: ${'x'.repeat(20_000)}\r\n\r\n`,
    431,
    'LIMIT',
  ],
  ['headers that never end', 'GET /healthz HTTP/1.1\r\nHost: x\r\n', 408, 'TIMEOUT'],
  ['bytes that are not HTTP', 'hello\r\n\r\n', 400, 'BAD_REQUEST'],
])('%s get a code', async (_, sent, status, code) => {
  const { app, stop } = serviceOf(forests, { timeoutMs: 400 });
  await app.listen({ host: '127.0.0.1', port: 0 });
  const socket = connect(app.server.address().port, '127.0.0.1').on('error', () => {});
  socket.write(sent);
  const [head, body] = `${await once(socket, 'data')}`.split('\r\n\r\n');
  expect([head.split(' ')[1], JSON.parse(body).code]).toEqual([`${status}`, code]);
  await stop();
});

test("where hosts are guarded, only a browser's request for a foreign name is refused", async () => {
  const { app } = serviceOf(forests, { allowedHosts: ['forest.example'] });
  const ask = (host, more) =>
    app.inject({ url: '/v1/models', headers: { host, 'user-agent': 'curl/8', ...more } });
  for (const browser of [
    { 'sec-fetch-site': 'same-origin' },
    { 'user-agent': 'Mozilla/5.0 Firefox/140' },
    { origin: 'http://other.example' },
  ]) {
    expect((await ask('other.example:8080', browser)).json()).toEqual({
      code: 'FOREIGN_HOST',
      message: expect.stringContaining('allow it when you start'),
      reason: expect.stringContaining('"other.example"'),
    });
    for (const host of ['localhost:8080', '127.0.0.1', '[::1]:80', 'Forest.example:8080'])
      expect((await ask(host, browser)).statusCode).toBe(200);
  }
  expect((await ask('other.example')).statusCode).toBe(200);
});

test('requests that wait behind another on a connection free their room when it closes, and are no error', async () => {
  const errors = [];
  const log = pino({ level: 'error' }, { write: (line) => errors.push(line) });
  const { app, stop } = serviceOf({ m: deep }, { log });
  const body = JSON.stringify({ rows: rowsOf(randomBytes(9000, 6)) });
  const { socket } = await begin(app, body.length);
  socket.end(body + `${headOf(body.length)}${body}`.repeat(2), () => socket.destroy());
  const labels = '{route="/v1/models/:name/encode",model="m",status="499"}';
  await until(async () => (await metric(app, `eforest_requests_total${labels}`)) === 3);
  await until(async () => (await metric(app, 'eforest_queue_requests')) === 0);
  expect(errors).toEqual([]);
  await stop();
});

test('pipelined replies are not timed out while they wait for an earlier one', async () => {
  const slow = { workers: 1, run: (...job) => sleep(600).then(() => pool.run(...job)) };
  const { app, stop } = serviceOf({ m: deep }, { pool: slow, timeoutMs: 200 });
  const [long, short] = [200, 1].map((rows) => JSON.stringify({ rows: rowsOf(randomBytes(rows, 6)) }));
  const { socket } = await begin(app, long.length);
  let heard = '';
  socket.on('data', (chunk) => {
    heard += chunk;
  });
  socket.write(long + `${headOf(short.length)}${short}`.repeat(3));
  await until(() => socket.destroyed || heard.split(']]}').length === 5);
  expect(heard.match(/HTTP\/1.1 \d+/g)).toEqual(new Array(4).fill('HTTP/1.1 200'));
  await stop();
});

test('a slow client is timed out', async () => {
  const { app, stop } = serviceOf(forests, { timeoutMs: 200 });
  const stalled = [await begin(app, 100), await begin(app, 56e6)];
  await once(connect(app.server.address().port, '127.0.0.1').resume(), 'close');
  for (const { reply } of stalled) expect(await reply).toMatch(/^HTTP\/1.1 408.*"TIMEOUT"/s);
  await stop();
});

test('a client that leaves cancels its work, and stopping finishes what was accepted', async () => {
  const signals = [];
  const gate = { isOpen: false };
  const held = {
    workers: 1,
    async run(task, input, tiles, options) {
      if (task.id.endsWith('#encode')) {
        signals.push(options.signal);
        await until(() => gate.isOpen);
      }
      return pool.run(task, input, tiles, options);
    },
  };
  const { app, stop } = serviceOf({ m: deep }, { pool: held });
  const body = JSON.stringify({ rows: rowsOf(randomBytes(5000, 6)) });
  const [leaving, staying] = [await begin(app, body.length), await begin(app, body.length)];
  leaving.socket.write(body);
  await until(() => signals.length === 1);
  staying.socket.write(body);
  await until(() => signals.length === 2);
  leaving.socket.destroy();
  await until(() => signals[0].aborted);
  const stopped = stop();
  gate.isOpen = true;
  expect([await staying.reply, signals[1].aborted]).toEqual([expect.stringMatching(/^HTTP\/1.1 200/), false]);
  await stopped;
});

test('metrics count requests and rows, and the OpenAPI document has every route', async () => {
  const { app } = serviceOf(forests);
  const reply = await post(
    app,
    'm/encode',
    JSON_TYPE,
    { rows: rowsOf(randomBytes(7, 6)) },
    { 'x-request-id': 'mine-1' },
  );
  expect(reply.headers['x-request-id']).toBe('mine-1');
  await post(app, 'absent/encode', JSON_TYPE, {});
  const labels = '{route="/v1/models/:name/encode",model="m"}';
  await until(async () => (await metric(app, `eforest_rows_total${labels}`)) === 7);
  expect([
    await metric(app, `eforest_queued_seconds_count${labels}`),
    await metric(app, `eforest_compute_seconds_count${labels}`),
  ]).toEqual([1, 1]);
  expect((await app.inject('/metrics')).body).not.toContain('absent');

  const { paths } = (await app.inject('/openapi.json')).json();
  const models = [
    '',
    '/{name}',
    '/{name}/encode',
    '/{name}/fill',
    '/{name}/read',
    '/{name}/decode',
    '/{name}/rules',
    '/{name}/score',
  ].map((end) => `/v1/models${end}`);
  const inference = [
    '',
    '/health/live',
    '/health/ready',
    '/models/{name}',
    '/models/{name}/ready',
    '/models/{name}/infer',
    ...['', '/ready', '/infer'].map((end) => `/models/{name}/versions/{version}${end}`),
  ].map((end) => `/v2${end}`);
  expect(Object.keys(paths).sort()).toEqual(
    ['/healthz', '/metrics', '/openapi.json', '/readyz', ...models, ...inference].sort(),
  );
  const { schema } = paths['/v1/models/{name}/decode'].post.requestBody.content[JSON_TYPE];
  expect([schema.required, schema.properties.value.enum]).toEqual([
    ['codes'],
    expect.arrayContaining(['refined']),
  ]);
});
