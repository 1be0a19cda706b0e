import { Packr } from 'msgpackr';
import { expect, test } from 'vitest';
import { writeToBuffer } from '#src/data/io/write.js';
import { seededRandom } from '#src/data/rows/drawings.js';
import { train } from '#src/index.js';
import { bytesOf, quiet, randomBytes, rowsOf } from '../support/helpers.js';
import { serviceOf } from '../support/service.js';

const msgpack = new Packr({ useRecords: false });
const [JSON_TYPE, MSGPACK, NPY, CSV] = [
  'application/json',
  'application/msgpack',
  'application/x-npy',
  'text/csv',
];
const records = Array.from({ length: 400 }, (_, i) => ({
  key: `k${i}`,
  size: i % 97,
  town: ['Köln', 'Oslo', null][i % 3],
}));
const forests = {
  m: await train(randomBytes(400, 6), { trees: 20 }),
  t: await train(records, { id: 'key', trees: 30 }),
};

const post = (app, route, type, payload) =>
  app.inject({
    method: 'POST',
    url: `/v1/models/${route}`,
    headers: { 'content-type': type },
    payload,
  });

test('malformed bodies in every format get an answer or a 4xx that says why', async () => {
  const { app } = serviceOf(forests);
  const random = seededRandom(11);
  const below = (bound) => Math.floor(random() * bound);
  const JUNK = [
    null,
    true,
    -1,
    1.5,
    1e300,
    '',
    'x',
    [],
    [[]],
    {},
    { dtype: 1 },
    [{}],
    [null],
    ['x'],
    { toString: 1 },
  ];
  const spoilBytes = (bytes) => {
    const at = below(bytes.length);
    const pieces = [
      [],
      [Buffer.of(below(256)), bytes.subarray(at + 1)],
      [bytes.subarray(below(bytes.length))],
    ];
    return Buffer.concat([bytes.subarray(0, at), ...pieces[below(3)]]);
  };
  const spoilValue = (value) => {
    if (typeof value !== 'object' || value === null || Buffer.isBuffer(value) || random() < 0.2)
      return JUNK[below(JUNK.length)];
    const keys = Object.keys(value);
    const key = keys[below(keys.length)];
    return Object.assign(Array.isArray(value) ? [...value] : { ...value }, { [key]: spoilValue(value[key]) });
  };
  const cases = [];
  for (const [name, rows] of [
    ['m', randomBytes(3, 6)],
    ['t', records.slice(0, 3)],
  ]) {
    const codes = await forests[name].encode(rows, quiet);
    for (const [routes, field, given, options] of [
      [['encode', 'score'], 'rows', rows, { id: [], badCells: 'error' }],
      [['decode', 'rules'], 'codes', codes, { fingerprint: null, ids: { key: [1, 2, 3] } }],
    ]) {
      const document = { [field]: given.data ? rowsOf(given) : given, ...options };
      const packed = given.data && {
        [field]: {
          dtype: field === 'rows' ? 'uint8' : 'uint16',
          shape: given.shape,
          data: bytesOf(given.data),
        },
      };
      const bare = async (format) => writeToBuffer(format, given, { codes: field === 'codes' });
      const [npy, csv] = [
        given.data ? await bare('npy') : Buffer.from('\x93NUMPY', 'latin1'),
        await bare('csv'),
      ];
      const makers = [
        () => [JSON_TYPE, spoilBytes(Buffer.from(JSON.stringify(document)))],
        () => [JSON_TYPE, JSON.stringify(spoilValue(document))],
        () => [MSGPACK, spoilBytes(msgpack.pack(packed ?? document))],
        () => [MSGPACK, msgpack.pack(spoilValue(packed ?? document))],
        () => [NPY, spoilBytes(npy)],
        () => [CSV, spoilBytes(csv)],
      ];
      for (let i = 0; i < 600; i++)
        cases.push([`${name}/${routes[below(2)]}`, ...makers[i % makers.length]()]);
    }
  }
  const failures = [];
  let refused = 0;
  for (const [route, type, payload] of cases) {
    const reply = await post(app, route, type, payload);
    if (reply.statusCode === 200) continue;
    refused++;
    const { message } = reply.json();
    if (reply.statusCode >= 500 || message.length < 15 || /undefined|\[object/.test(message))
      failures.push([route, type, `${payload}`, message]);
  }
  expect(failures.slice(0, 8)).toEqual([]);
  expect(refused).toBeGreaterThan(cases.length / 2);
});
