/** The models in v1/ are never regenerated: every later version must open them as they are. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';

const unpack = (name) => brotliDecompressSync(readFileSync(join(import.meta.dirname, 'v1', `${name}.br`)));

/** Each has its file's `bytes`, some `rows`, and the `info`, `codes`, `decoded` rows and `scores` to expect. */
export const GOLDEN = ['random', 'table', 'supervised', 'compact', 'imported'].map((name) => ({
  name,
  bytes: unpack(`${name}.eforest`),
  ...JSON.parse(unpack(`${name}.json`).toString()),
}));
