/** Model files whose checksums are right whatever they say, so that changes reach the checks and the kernels. */
import { crc32 } from 'node:zlib';
import { sectionNameOf } from '#src/model/file/arrays.js';
import { IMPORTED_ARRAYS } from '#src/model/file/catalogue.js';
import { SCORER_ARRAYS } from '#src/model/file/scoring-sections.js';
import { asBuffer, packSections } from '#src/model/file/sections.js';
import { METHODS } from '#src/model/model.js';
import { CUT_ARRAYS, TALLY_ARRAYS } from '#src/model/parts/binning.js';
import { ESTIMATOR_KINDS } from '#src/model/parts/estimators.js';
import { PREDICTOR_ARRAYS } from '#src/model/parts/predictors.js';
import { ROTATION_ARRAYS } from '#src/model/parts/rotation.js';
import { DTYPES } from '#src/runtime/dtype.js';
import { readParts, widen } from '../formats/reader.js';

const TYPES = {
  ...CUT_ARRAYS,
  ...TALLY_ARRAYS,
  ...Object.fromEntries(
    Object.values(ESTIMATOR_KINDS).flatMap(({ arrays }) =>
      Object.entries(arrays).map(([name, dtype]) => [sectionNameOf(name), dtype]),
    ),
  ),
  ...IMPORTED_ARRAYS,
  ...SCORER_ARRAYS,
  ...PREDICTOR_ARRAYS,
  ...ROTATION_ARRAYS,
  // A node's cut, and the low bits of its column and count, each fill a half word. So do a level's moves.
  scorerNodes: 'uint16',
  nodes: 'uint16',
};
const KINDS = ['matrix', 'table', 'number', 'integer', 'boolean', 'category', 'date'];
const WORDS = [...Object.keys(DTYPES), ...METHODS, ...KINDS, 'day', 'second', 'millisecond', 'XGBoost'];
const SCORER_TREES = 3;

/** `about`, and a typed array for each other section and for the `nodes`. Few of the scorer's trees are kept. */
export function takeApart(bytes) {
  const { sections, nodes } = readParts(bytes);
  const { about, ...arrays } = { ...widen(sections), nodes };
  const parts = { about: JSON.parse(about.toString()) };
  for (const [name, content] of Object.entries(arrays)) {
    parts[name] = new DTYPES[
      TYPES[name] ?? (/^keptRows$|^rotated\.|Packed$/.test(name) ? 'uint8' : 'uint32')
    ](Uint8Array.from(content).buffer);
  }
  if (parts.scorerLeaves) {
    parts.scorerLeaves = parts.scorerLeaves.slice(0, SCORER_TREES);
    const leaves = parts.scorerLeaves.reduce((sum, count) => sum + count);
    parts.scorerNodes = parts.scorerNodes.slice(0, 4 * (leaves - SCORER_TREES));
    parts.rowsBeforeLeaf = parts.rowsBeforeLeaf.slice(0, leaves + SCORER_TREES);
  }
  return parts;
}

export function forge({ about, nodes = Buffer.of(), ...arrays }) {
  const trees = asBuffer(nodes);
  let end = 0;
  const checksums = arrays.checksums?.map((_, tree) => {
    const [start, leaves] = [end, arrays.leaves?.[tree] ?? 0];
    const wideBytes = arrays.numbers ? 16 * leaves : 8 * Math.max(leaves - 1, 0);
    end += arrays.treeWords ? 8 * arrays.treeWords[tree] : wideBytes;
    return crc32(trees.subarray(start, end));
  });
  const text = Buffer.isBuffer(about) ? about : Buffer.from(JSON.stringify(about) ?? '');
  const sections = Object.entries({ about: text, ...arrays, checksums });
  const pack = (some) => asBuffer(packSections(new Map(some.filter(([, content]) => content))));
  const isApart = ([name]) => arrays.predictorCounts && name in PREDICTOR_ARRAYS;
  const predictors = pack(sections.filter(isApart));
  const catalogue = pack([
    ...sections.filter((section) => !isApart(section)),
    ['predictorBytes', Float64Array.of(predictors.length)],
  ]);
  const mark = Buffer.alloc(24);
  mark.write('\x89eforest', 'latin1');
  mark.writeUInt32LE(catalogue.length, 8);
  const needsVersion3 = arrays.sweeps || predictors.length > 0 || about?.training?.method === 'oblivious';
  mark.writeUInt32LE(needsVersion3 ? 3 : arrays.treeWords ? 2 : 1, 16);
  mark.writeUInt32LE(crc32(mark.subarray(0, 20)), 20);
  return Buffer.concat([mark, catalogue, Buffer.alloc(4096), trees, predictors, catalogue, mark]);
}

export const RESIZINGS = [
  () => undefined,
  (array) => array.slice(0, 0),
  (array) => array.slice(0, -1),
  (array) => array.constructor.from([...array, array.at(-1) ?? 0]),
];

/** `others` are models to take sections from. */
export function changeParts(parts, mutator, others) {
  const name = mutator.pick([...Object.keys(parts), 'nodes', 'nodes', 'nodes', 'about', 'about', 'about']);
  if (name === 'about') return { ...parts, about: mutator.value(parts.about, WORDS) };
  const array = parts[name]?.slice() ?? new Uint8Array(8);
  if (mutator.random() < 0.05) return { ...parts, [name]: mutator.pick(RESIZINGS)(array) };
  if (mutator.random() < 0.05) return { ...mutator.pick(others), ...parts };
  if (mutator.random() < 0.7) mutator.element(array);
  else asBuffer(array)[mutator.below(array.byteLength)] ^= 1 << mutator.below(8);
  return { ...parts, [name]: array };
}
