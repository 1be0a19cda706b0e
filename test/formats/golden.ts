/** The models in v1/ and v2/ are never regenerated: every later version must open them as they are. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';

const KINDS = ['random', 'table', 'supervised', 'compact', 'imported'];
const NAMES = { 1: KINDS, 2: [...KINDS, 'long', 'sampled', 'rotated'] };

const unpack = (version, name) =>
  brotliDecompressSync(readFileSync(join(import.meta.dirname, `v${version}`, `${name}.br`)));

/** Each has its file's `bytes`, some `rows`, and the `info`, `codes`, `decoded` rows and `scores` to expect. */
export const GOLDEN = Object.entries(NAMES).flatMap(([version, names]) =>
  names.map((name) => ({
    name,
    version: Number(version),
    bytes: unpack(version, `${name}.eforest`),
    ...JSON.parse(unpack(version, `${name}.json`).toString()),
  })),
);
