/** What differs between the versions of the format. docs/model-file.md specifies each. */
import { type Matrix, product } from '../../data/rows/matrix.js';
import { allocate } from '../../runtime/memory.js';
import { type Model, storageOf } from '../model.js';
import { PREDICTORS } from '../parts/estimators.js';
import { treeKindOf } from '../trees/kinds.js';
import { nodesOf, offsetsOf } from '../trees/packed.js';
import { ensure } from '../validity.js';
import { readArrays } from './arrays.js';
import { readCatalogue, writeCatalogue } from './catalogue.js';
import { widened } from './narrow.js';
import { checksum, type Sections } from './sections.js';

/** The one that is written. */
export const VERSION = 3;
const WORD_BYTES = 8;

export interface Contents {
  /** Its trees have no nodes yet. Their offsets say where those lie in the file. */
  model: Model;
  /** Of each tree's bytes. */
  checksums: Uint32Array;
  /** The length of the predictors' sections, which follow the trees. */
  predictorBytes?: number;
  /** Whether trees may be wide that would do better narrow. */
  mayBeWide: boolean;
}

export type Reader = (sections: Sections) => Contents;

const readSizedTrees: Reader = (sections) => {
  const model = readCatalogue(sections);
  const { checksums, treeWords } = readArrays(sections, { checksums: 'uint32', treeWords: 'uint32' });
  const offsets = offsetsOf(model.trees.leaves, (count, tree) => {
    const bytes = WORD_BYTES * treeWords[tree]!;
    ensure(treeKindOf(model).mayTake(bytes, count), `tree ${tree} has an impossible size`);
    return bytes;
  });
  return { model: { ...model, trees: { ...model.trees, offsets } }, checksums, mayBeWide: false };
};

const readVersion3: Reader = (sections) => {
  const [predictorBytes = -1] = readArrays(sections, { predictorBytes: 'float64' }).predictorBytes;
  ensure(predictorBytes >= 0 && predictorBytes % WORD_BYTES === 0, 'its predictors have an impossible size');
  return { ...readSizedTrees(sections), predictorBytes };
};

/** Earlier estimators lack some sections, and get those that leave their picks as they were. */
function withEstimatorSections(stored: Sections): Sections {
  if (!stored.has('featureStart')) return stored;
  const { featureStart, featureLabel } = readArrays(stored, {
    featureStart: 'uint32',
    featureLabel: 'float64',
  });
  const sections = new Map(stored);
  const withSweeps = (sweeps: number): Sections => sections.set('sweeps', allocate('uint8', 1).fill(sweeps));
  if (stored.get('merged')?.byteLength) return withSweeps(6);
  sections.set('merged', allocate('uint8', Math.max(featureStart.length - 1, 0)));
  if (stored.has('adviser')) return withSweeps(8);
  sections.delete('lostWeightsPacked');
  return withSweeps(0).set('lostWeights', allocate('float32', featureLabel.length * PREDICTORS));
}

/** Of all that version 2 scored and filled with, only its training rows are of use. */
function readKeptRows(sections: Sections, { schema, binning }: Model): Matrix | undefined {
  if (!sections.has('keptRows')) return undefined;
  const { dtype } = storageOf(schema);
  const shape = [readArrays(sections, { keptCounts: 'uint32' }).keptCounts[0] ?? 0, binning.domain.length];
  const stored = new Map([['keptRows', widened(sections.get('keptRows')!, dtype, product(shape))]]);
  const data = readArrays(stored, { keptRows: dtype }).keptRows;
  const isCell = (cell: number | bigint): boolean => Math.abs(Number(cell)) !== Number.POSITIVE_INFINITY;
  ensure(
    data.length > 0 && data.length === product(shape) && data.every(isCell),
    'its kept rows are impossible',
  );
  return { data, shape };
}

const readVersion2: Reader = (sections) => {
  const { model, ...others } = readSizedTrees(withEstimatorSections(sections));
  return { model: { ...model, keptRows: readKeptRows(sections, model) }, ...others };
};

/** Each tree's size follows from its count of leaves. */
const readVersion1: Reader = (sections) => {
  const model = readCatalogue(withEstimatorSections(sections));
  return {
    model,
    ...readArrays(sections, { checksums: 'uint32' }),
    mayBeWide: model.training?.method !== 'imported',
  };
};

export const READERS = new Map([
  [1, readVersion1],
  [2, readVersion2],
  [3, readVersion3],
]);

export function writeSections(model: Model): Sections {
  const ofEach = (measure: (nodes: DataView) => number): Uint32Array =>
    model.trees.leaves.map((_, tree) => measure(nodesOf(model.trees, tree)));
  return writeCatalogue(model)
    .set('checksums', ofEach(checksum))
    .set(
      'treeWords',
      ofEach((nodes) => nodes.byteLength / WORD_BYTES),
    );
}
