/** JSON that is small on disk and would be huge in memory. */
import { writeFileSync } from 'node:fs';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { pack } from 'msgpackr';
import { expect, test } from 'vitest';
import { importForest, read } from '#src/index.js';
import { JsonMeter } from '#src/runtime/parse-limits.js';
import { parseJson, parseMsgpack } from '#src/server/protocol/documents.js';
import { json, LIGHTGBM, sklearn, ubjson, xgboost } from './model/foreign-files.js';
import { expectError, quiet, scratchFolder } from './support/helpers.js';

const at = scratchFolder();
const nested = (levels) => JSON.parse(`${'['.repeat(levels)}${']'.repeat(levels)}`);

function written(name, content) {
  writeFileSync(at(name), content);
  return at(name);
}

const readRows = (name, text) => read(written(name, text), { ignore: 'deep' });
const importFrom = (content) => importForest(written('forest', content), quiet);
const parseBody = async (parse, body) => parse(Buffer.from(body), 2 ** 20);

test.each([
  ['JSON', (levels) => readRows('a.json', json([{ n: 1, deep: nested(levels - 2) }]))],
  ['JSON Lines', (levels) => readRows('a.jsonl', json({ n: 1, deep: nested(levels - 1) }))],
  ["XGBoost's JSON", (levels) => importFrom(json({ ...xgboost(), deep: nested(levels - 1) }))],
  ["XGBoost's UBJSON", (levels) => importFrom(ubjson({ ...xgboost(), deep: nested(levels - 1) }))],
  ["scikit-learn's export", (levels) => importFrom(sklearn({}, { deep: nested(levels - 1) }))],
  ["LightGBM's labels", (levels) => importFrom(LIGHTGBM.replace('[10]', json(nested(levels - 1))))],
  ['a request in JSON', (levels) => parseBody(parseJson, json([nested(3), nested(levels - 1)]))],
  [
    'a request in msgpack',
    (levels) => parseBody(parseMsgpack, pack([nested(3), { a: nested(levels - 2) }, 1])),
  ],
])('%s may be nested 64 deep, and no more', async (_, open) => {
  await expect(open(64)).resolves.toBeDefined();
  await expectError(open(65), 'LIMIT', /nested too deeply: the limit is 64 levels/);
});

test('a JSON column of Parquet is text, and is never parsed', async () => {
  const file = parquetWriteBuffer({ columnData: [{ name: 'deep', type: 'JSON', data: [nested(65)] }] });
  expect((await read(written('a.parquet', Buffer.from(file)))).records()).toEqual([
    { deep: json(nested(65)) },
  ]);
});

test('brackets in text do not count, wherever the text is cut', () => {
  const text = json([`\\"${'['.repeat(70)}\\`, nested(63)]);
  for (let cut = 0; cut < text.length; cut++) {
    const meter = new JsonMeter();
    meter.add(text.slice(0, cut));
    meter.add(text.slice(cut));
    expect(() => meter.add('['.repeat(65))).toThrow(/nested too deeply/);
  }
});

test('each of many rows may be the widest, with every value in an array of its own', () => {
  const row = json(new Array(262_144).fill([0]));
  expect(() => new JsonMeter(1).add(`[${`${row},`.repeat(9)}${row}]`)).not.toThrow();
});

test('a million empty objects are refused', () => {
  expect(() => new JsonMeter().add(`[${'{},'.repeat(2 ** 20)}`)).toThrow(/so many tiny arrays/);
});
