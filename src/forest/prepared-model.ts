/** What encoding and decoding derive from a model, once. */

import type { Column } from '../data/rows/table.js';
import type { GeneralRun, TreeRun } from '../engine/native.js';
import { type Plan, planBatch } from '../engine/plan.js';
import type { GeneralDecoding } from '../engine/tasks/codec.js';
import { eachTree, LOST, type Model, NODE_BYTES, treeOffsets } from '../model/model.js';
import { binBytesOf, type RunningTotals, runningTotals } from '../model/parts/binning.js';
import { ranksOf, sideStarts } from '../model/trees/imported.js';
import type { Executor } from '../pool/executor.js';
import type { Range } from '../pool/ranges.js';
import { sliceBytes } from '../runtime/memory.js';
import { columnsOf } from './columns.js';

/** A shard that is sent away should take long enough to repay the journey. */
const REMOTE_TRIPS = 2 ** 20;

export class Prepared {
  readonly model: Model;
  readonly trees: number;
  readonly columns: number;
  readonly binBytes: number;
  readonly #offsets: Float64Array;
  #columnList: readonly Column[] | undefined;
  readonly #sideStart: Uint32Array | undefined;
  #ranks: Uint32Array | undefined;
  #totals: RunningTotals | undefined;

  constructor(model: Model) {
    this.model = model;
    this.trees = model.leaves.length;
    this.columns = model.binning.domain.length;
    this.binBytes = model.general ? 4 : binBytesOf(model.binning);
    this.#sideStart = model.general && sideStarts(model.binning);
    this.#offsets = treeOffsets(model);
  }

  get columnList(): readonly Column[] {
    this.#columnList ??= columnsOf(this.model);
    return this.#columnList;
  }

  get totals(): RunningTotals {
    this.#totals ??= runningTotals(this.model.tallies);
    return this.#totals;
  }

  get boxBytes(): number {
    return this.#sideStart ? 4 * this.#sideStart.at(-1)! : 2 * this.columns * this.binBytes;
  }

  /** What an imported forest needs, beside its run of trees, to give boxes. */
  get boxing(): Pick<GeneralDecoding, 'ranks' | 'sideStart'> | undefined {
    if (this.#sideStart === undefined) return undefined;
    this.#ranks ??= ranksOf(eachTree(this.model), this.model.numbers!);
    return { ranks: this.#ranks, sideStart: this.#sideStart };
  }

  plan(rows: number, { workers, isRemote = false }: Executor): Plan {
    const { trees, columns, boxBytes } = this;
    const meanLeaves = this.model.nodes.byteLength / NODE_BYTES / trees + 1;
    return planBatch({
      rows,
      trees,
      columns,
      boxBytes,
      treesPart: !this.model.general && !this.model.codebook && !isRemote,
      meanLeaves,
      workers: isRemote ? Math.min(workers, Math.ceil((rows * trees) / REMOTE_TRIPS)) : workers,
    });
  }

  treeRun({ begin, end }: Range, codes: TreeRun['codes']): TreeRun | GeneralRun {
    const { leaves, nodes, codeType, binning, general, numbers } = this.model;
    return {
      ...(general && { ...binning, ...general, numbers: numbers!.subarray(begin, end) }),
      leaves: leaves.subarray(begin, end),
      nodes: sliceBytes(nodes, this.#offsets[begin]!, this.#offsets[end]),
      firstTree: begin,
      trees: this.trees,
      lost: LOST[codeType],
      codes,
    };
  }
}
