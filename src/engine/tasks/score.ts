/** The tasks that learn a scorer and that score rows. */

import { LOST, NODE_BYTES, treeBytes, treeOffsets } from '../../model/model.js';
import {
  type Binning,
  binBytesOf,
  runningTotals,
  type Tallies,
  varyingColumns,
} from '../../model/parts/binning.js';
import { BLAMED_COLUMNS, type Scorer, scoreOf, treesOf } from '../../model/parts/scorer.js';
import { pruned } from '../../model/prune.js';
import { type TypedArray, viewAs } from '../../runtime/dtype.js';
import { binsBytes, boxesBytes, layoutOf } from '../bins.js';
import { type BinReport, type Isa, native, type Picking } from '../native.js';
import { sampleOf } from './sample.js';

const TREES = 200;
const ROWS_PER_TREE = 1024;
const MAX_DEPTH = 12;
const SAMPLE = { cells: 2 ** 18, leastRows: 512, mostRows: 8192 };
/** Where all rows are alike in depth, a tenth of a cut less counts as one deviation. */
const LEAST_SPREAD = 0.1;

const bytes = (length: number): DataView => new DataView(new ArrayBuffer(length));

function sampleRows(data: TypedArray, columns: number): TypedArray {
  const rows = Math.min(SAMPLE.mostRows, Math.max(SAMPLE.leastRows, Math.floor(SAMPLE.cells / columns)));
  return sampleOf({ data, shape: [data.length / columns, columns] }, rows).data;
}

function binLocally<Call extends Isa & Binning & { values: TypedArray }>(call: Call) {
  const layout = layoutOf(call.values.length / call.domain.length, call.domain.length, binBytesOf(call));
  const binned = { ...call, ...layout, bins: bytes(binsBytes(layout)) };
  return { binned, report: native().bin(binned) };
}

function countRows(leaves: Uint32Array, codes: Uint16Array): Uint32Array {
  const rowsBeforeLeaf = new Uint32Array(leaves.reduce((length, count) => length + count + 1, 0));
  for (let tree = 0, first = 0; tree < leaves.length; first += leaves[tree++]! + 1) {
    for (let at = tree; at < codes.length; at += leaves.length) rowsBeforeLeaf[first + codes[at]! + 1]!++;
    for (let leaf = first; leaf < first + leaves[tree]!; leaf++)
      rowsBeforeLeaf[leaf + 1]! += rowsBeforeLeaf[leaf]!;
  }
  return rowsBeforeLeaf;
}

export function learnScorer(call: Isa & Binning & Tallies & { values: TypedArray; seed: number }): Scorer {
  const { binned } = binLocally({ ...call, values: sampleRows(call.values, call.domain.length) });
  const { rows } = binned;
  const [hashes, repeatOf] = [new Uint32Array(rows), new Uint32Array(rows)];
  native().hashRows({ ...binned, hashes });
  native().repeats({ ...binned, hashes, repeatOf, part: 0, parts: 1 });

  const rowsPerTree = Math.min(rows, ROWS_PER_TREE);
  const trees = {
    firstTree: 0,
    leaves: new Uint32Array(TREES),
    nodes: bytes(TREES * treeBytes(rowsPerTree)),
  };
  const varying = varyingColumns(call, call);
  native().grow({ ...binned, ...trees, repeatOf, varying, rowsPerTree, maxDepth: MAX_DEPTH, minLeaf: 1 });
  const codes = new Uint16Array(rows * TREES);
  native().walk({ ...binned, ...trees, codes, trees: TREES, lost: LOST.uint16 });
  const rowsBeforeLeaf = countRows(trees.leaves, codes);

  const [depth, rarity] = [new Float64Array(rows), new Float64Array(rows)];
  native().score({ ...binned, ...runningTotals(call), ...trees, rowsBeforeLeaf, depth, rarity });
  const mean = depth.reduce((sum, value) => sum + value) / rows;
  const variance = depth.reduce((sum, value) => sum + (value - mean) * (value - mean), 0) / rows;
  const depthScale = Float64Array.of(mean, Math.max(Math.sqrt(variance), LEAST_SPREAD));
  return {
    ...pruned({
      scorerLeaves: trees.leaves,
      scorerNodes: viewAs('uint64', trees.nodes.buffer, 0, treeOffsets(trees)[TREES]! / NODE_BYTES),
      rowsBeforeLeaf,
    }),
    depthScale,
    sampleScores: depth.map((value, row) => scoreOf(depthScale, value, rarity[row]!)).sort(),
  };
}

export interface Scored extends BinReport {
  scores: Float64Array;
  /** BLAMED_COLUMNS for each row, or -1, and the value expected of each. */
  blamed: Int32Array;
  expected: Float64Array;
}

export function score(call: Isa & Picking & Scorer): Scored {
  const { binned, report } = binLocally(call);
  const { rows, columns } = binned;
  const [depth, rarity] = [new Float64Array(rows), new Float64Array(rows)];
  const [blamed, boxes] = [new Int32Array(rows * BLAMED_COLUMNS), bytes(boxesBytes(binned))];
  native().score({ ...binned, ...treesOf(call), depth, rarity, blamed, boxes });
  const picked = new Float64Array(rows * columns);
  native().pick({ ...binned, boxes, values: picked });
  return {
    ...report,
    scores: depth.map((value, row) => scoreOf(call.depthScale, value, rarity[row]!)),
    blamed,
    expected: Float64Array.from(
      blamed,
      (column, at) => picked[Math.floor(at / BLAMED_COLUMNS) * columns + column] ?? 0,
    ),
  };
}
