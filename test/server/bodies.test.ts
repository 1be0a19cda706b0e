import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { Packr } from 'msgpackr';
import { describe, expect, test } from 'vitest';
import { train } from '#src/index.js';
import { toMsgpack } from '#src/server/protocol/documents.js';
import { rowsOf } from '../support/helpers.js';
import { serviceOf } from '../support/service.js';

const rows = ['Köln', 'Tromsø', 'Oslo'].map((town, key) => ({ key, town, size: key * 2 }));
const forest = await train(rows, { id: 'key', trees: 9 });
const codes = rowsOf(await forest.encode(rows));
const { app } = serviceOf({ m: forest }, { maxBodyBytes: 2 ** 20 });
const post = (route, type, payload, headers) =>
  app.inject({
    method: 'POST',
    url: `/v1/models/m/${route}`,
    headers: { 'content-type': type, ...headers },
    payload,
  });
const msgpack = new Packr({ useRecords: false, int64AsType: 'bigint' });

test.each([
  ['gzip', gzipSync],
  ['deflate', deflateSync],
  ['br', brotliCompressSync],
])('a body in %s is read, within the limit of a body', async (encoding, compress) => {
  const send = (bytes) => post('encode', 'application/json', bytes, { 'content-encoding': encoding });
  const whole = compress(JSON.stringify({ rows }));
  expect((await send(whole)).json().codes).toEqual(codes);
  expect((await send(compress(' '.repeat(2 ** 21)))).statusCode).toBe(413);
  expect((await send(whole.subarray(0, -6))).json().message).toContain('Content-Encoding');
});

test.each([
  ['ISO-8859-1', 'latin1'],
  ['"utf-16le"', 'utf16le'],
])("a CSV's charset %s is followed", async (charset, encoding) => {
  const csv = Buffer.from('town,size\nKöln,0\nTromsø,2\nOslo,4\n', encoding);
  const reply = await post('encode', `text/csv; charset=${charset}`, csv, { accept: 'application/json' });
  expect(reply.json()).toMatchObject({ codes, warnings: [] });
});

test.each(['application/vnd.msgpack', 'application/x-msgpack'])('%s is msgpack', async (type) => {
  expect(msgpack.unpack((await post('encode', type, msgpack.pack({ rows }))).rawPayload).codes).toEqual(
    codes,
  );
});

test('large identifiers in msgpack go there and back as integers', async () => {
  const keys = [2n ** 32n, 2n ** 53n - 1n, -(2n ** 40n)];
  const body = msgpack.pack({ rows: rows.map((row, i) => ({ ...row, key: keys[i] })) });
  const encoded = (await post('encode', 'application/msgpack', body)).rawPayload;
  expect(msgpack.unpack(encoded).ids).toEqual({ key: keys });
  const decoded = (await post('decode', 'application/msgpack', encoded)).rawPayload;
  expect(msgpack.unpack(decoded).rows.map(({ key }) => key)).toEqual(keys);
});

test.each([4, 40, 400])('text of %d bytes in msgpack must be UTF-8', async (length) => {
  const body = Buffer.from(msgpack.pack({ rows: [{ town: '~'.repeat(length), size: 2 }] }));
  expect((await post('encode', 'application/msgpack', body)).statusCode).toBe(200);
  body[body.indexOf('~')] = 0xe9;
  expect((await post('encode', 'application/msgpack', body)).json()).toMatchObject({
    code: 'BAD_FORMAT',
    reason: expect.stringContaining('is not UTF-8'),
  });
});

test('identifiers past 2^53 in JSON stay apart, as text, and digits in text stay as they are', async () => {
  const keys = [
    '9100000000000000',
    '9100000000000001',
    '-9100000000000001',
    '9007199254740991',
    '"a 9100000000000001"',
  ];
  const body = `{"rows": [${keys.map((key) => `{"key": ${key}, "town": "Oslo", "size": 2.0000000000000000001}`)}]}`;
  const expected = [...keys.slice(0, 3), 2 ** 53 - 1, 'a 9100000000000001'];
  const encoded = (await post('encode', 'application/json', body)).json();
  expect(encoded.ids.key).toEqual(expected);
  const request = `{"ids": {"codes": [${keys}]}, "codes": ${JSON.stringify(encoded.codes)}}`;
  expect((await post('decode', 'application/json', request)).json().rows.map((row) => row.codes)).toEqual(
    expected,
  );
});

test('a record of over 65,535 columns comes back in msgpack', async () => {
  const record = Object.fromEntries(Array.from({ length: 65_536 }, (_, c) => [`c${c}`, c]));
  expect(msgpack.unpack(toMsgpack({ rows: [record] })).rows[0].c65535).toBe(65_535);
});

test.each(['encode', 'score', 'fill', 'read'])('%s takes a fingerprint', async (route) => {
  const statusOf = async (query, body) => (await post(route + query, 'application/json', body)).statusCode;
  expect([
    await statusOf('', { rows, fingerprint: forest.info.fingerprint }),
    await statusOf('', { rows, fingerprint: 'other' }),
    await statusOf('?fingerprint=other', { rows: [{ misfit: 1 }] }),
  ]).toEqual([200, 409, 409]);
});

describe('a matrix to fill, in CSV', async () => {
  const data = Uint8Array.from({ length: 600 }, (_, at) => (Math.floor(at / 3) * 7 + (at % 3)) % 251);
  const { app: server } = serviceOf({ m: await train({ data, shape: [200, 3] }, { trees: 9 }) });
  const fill = async (payload, query = '') => {
    const headers = { 'content-type': 'text/csv' };
    const reply = await server.inject({ method: 'POST', url: `/v1/models/m/fill${query}`, headers, payload });
    return [reply.statusCode, reply.body];
  };

  test('keeps its known cells as they were written, with or without a hole', async () => {
    expect(await fill('7.0,8.00,9\n')).toEqual([200, '7.0,8.00,9\n']);
    expect(await fill('7,,9\n,15,')).toEqual([200, expect.stringMatching(/^7,\d+,9\n\d+,15,\d+\n$/)]);
  });

  test('is read the same with an option that only the reader of files takes', async () => {
    const cell = fc.constantFrom('', '', '0', '1', '2', '40', '250', '300', '2024', '07');
    const line = fc.array(cell, { minLength: 3, maxLength: 3 }).map((cells) => cells.join());
    const text = fc
      .tuple(fc.array(line, { minLength: 1, maxLength: 7 }), fc.constantFrom('\n', '\r\n'), fc.boolean())
      .map(([lines, end, isClosed]) => lines.join(end) + (isClosed ? end : ''));
    await fc.assert(
      fc.asyncProperty(text, async (csv) => {
        expect(await fill(csv)).toEqual(await fill(csv, '?delimiter=,'));
      }),
      { seed: 1, numRuns: 150 },
    );
  });
});
