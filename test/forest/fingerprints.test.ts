/** Codes know their model, so the library refuses another's without being told. */
import { test } from 'vitest';
import { read, readBatches, train, write } from '#src/index.js';
import { commandIn } from '../support/command.js';
import { expectError, expectSame, quiet, randomBytes, scratchFolder } from '../support/helpers.js';

const at = scratchFolder();
// Any bytes are a code of a compact model, so only the fingerprint can tell.
const [own, other] = await Promise.all(
  [1, 2].map((seed) => train(randomBytes(600, 4, seed), { bytes: 2, sample: 0, ...quiet })),
);
const rows = randomBytes(5, 4);
const codes = await own.encode(rows);
const expectRefused = (work) => expectError(work, 'WRONG_MODEL', /model/);

test('codes in memory', async () => {
  await expectRefused(other.decode(codes));
  await expectRefused(other.rules(codes));
});

test.for(['parquet', 'arrow'])('codes in %s', async (format) => {
  const path = at(`codes.${format}`);
  await write(path, own.encodeBatches([rows]), { codes: true });
  expectSame(await own.decode(await read(path, { codes: true })), await own.decode(codes));
  await expectRefused(other.decode(await read(path, { codes: true })));
  await expectRefused(other.decodeBatches(readBatches(path, { codes: true })).next());
  await write(at(`other.${format}`), await other.encode(rows), { codes: true });
  await expectRefused(read([path, at(`other.${format}`)], { codes: true }));
});

test('codes that the command wrote with a file beside them', async () => {
  await own.save(at('own'));
  await write(at('rows.npy'), rows);
  await commandIn(at())('encode own rows.npy -o codes.npy');
  await expectRefused(other.decode(await read(at('codes.npy'), { codes: true })));
});
