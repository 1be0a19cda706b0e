/** What encoding and decoding derive from a model, once. */
import { sliceBytes } from '../data/memory.js';
import type { Column } from '../data/table.js';
import type { TreeRun } from '../engine/native.js';
import { type Plan, planBatch } from '../engine/plan.js';
import type { Range } from '../engine/ranges.js';
import { binBytesOf, type RunningTotals, runningTotals } from '../model/binning.js';
import { LOST, type Model, NODE_BYTES, treeOffsets } from '../model/model.js';
import { columnsOf } from './columns.js';

export class Prepared {
  readonly model: Model;
  readonly trees: number;
  readonly columns: number;
  readonly binBytes: number;
  readonly #offsets: Float64Array;
  #columnList: readonly Column[] | undefined;
  #totals: RunningTotals | undefined;

  constructor(model: Model) {
    this.model = model;
    this.trees = model.leaves.length;
    this.columns = model.binning.domain.length;
    this.binBytes = binBytesOf(model.binning);
    this.#offsets = treeOffsets(model.leaves);
  }

  get columnList(): readonly Column[] {
    this.#columnList ??= columnsOf(this.model);
    return this.#columnList;
  }

  get totals(): RunningTotals {
    this.#totals ??= runningTotals(this.model.tallies);
    return this.#totals;
  }

  plan(rows: number, workers: number): Plan {
    const { trees, columns, binBytes } = this;
    const meanLeaves = this.model.nodes.byteLength / NODE_BYTES / trees + 1;
    return planBatch({ rows, trees, columns, binBytes, meanLeaves, workers });
  }

  treeRun({ begin, end }: Range, codes: TreeRun['codes']): TreeRun {
    const { leaves, nodes, codeType } = this.model;
    return {
      leaves: leaves.subarray(begin, end),
      nodes: sliceBytes(nodes, this.#offsets[begin]!, this.#offsets[end]),
      firstTree: begin,
      trees: this.trees,
      lost: LOST[codeType],
      codes,
    };
  }
}
