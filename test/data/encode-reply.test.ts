import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { read, train } from '#src/index.js';
import { eforest, expectError, quiet, rowsOf, scratchFolder } from '../support/helpers.js';
import { serviceOf } from '../support/service.js';

const at = scratchFolder();

function saved(text) {
  writeFileSync(at('reply.json'), text);
  return at('reply.json');
}

test("the command decodes the server's reply with its identifiers, and refuses that of another model", async () => {
  const rows = Array.from({ length: 20 }, (_, i) => ({ name: `n${i}`, size: i % 5 }));
  const forest = await train(rows, { trees: 30, id: 'name', ...quiet });
  await forest.save(at('sizes.eforest'));
  const { app, stop } = serviceOf({ forest });
  const { body } = await app.inject({
    method: 'POST',
    url: '/v1/models/forest/encode',
    body: { rows: rows.slice(2, 4) },
  });
  await stop();

  expect((await eforest(['decode', at('sizes.eforest'), saved(body)])).out).toBe('name,size\nn2,2\nn3,3\n');
  const other = await eforest([
    'decode',
    at('sizes.eforest'),
    saved(body.replace(forest.info.fingerprint, 'f00d')),
  ]);
  expect([other.status, other.out]).toEqual([1, '']);
  expect(other.err).toContain('fingerprint "f00d"');
});

test('a reply that is longer than a block is read whole', async () => {
  const codes = Array.from({ length: 40_000 }, (_, row) => [row, 1, 2]);
  expect(rowsOf(await read(saved(JSON.stringify({ codes })), { codes: true }))).toEqual(codes);
});

test.each([
  ['{"codes": [[1, 2]', 'BAD_FORMAT', /not valid JSON/],
  ['{"fingerprint": "f00d"}', 'BAD_FORMAT', /Expected \{"codes"/],
  ['{"codes": [[1, 2]], "ids": {"name": []}}', 'BAD_FORMAT', /one of each identifier/],
  ['{"codes": [[1, 2], [3]]}', 'BAD_SHAPE', /expected 2 values/],
])('the reply %s is refused', (text, code, message) =>
  expectError(read(saved(text), { codes: true }), code, message),
);
