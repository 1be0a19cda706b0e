/** What the kernels need of a model, derived once. */
import type { Column } from '../data/rows/table.js';
import { type CodeReader, type Decoder, type Encoder, native, type Picking } from '../engine/native.js';
import type { Batch } from '../engine/plan.js';
import type { Inspector, Sizes } from '../engine/tasks/codec.js';
import { arraysOf } from '../model/file/catalogue.js';
import { LOST, type Model } from '../model/model.js';

import { NO_ESTIMATOR } from '../model/parts/estimators.js';
import { unrotated } from '../model/parts/rotation.js';
import { treeKindOf } from '../model/trees/kinds.js';
import { attachable, detach } from '../pool/attachments.js';
import { allocate, discard, share } from '../runtime/memory.js';
import { columnsOf } from './columns.js';
import type { Context } from './context.js';

/** In the order of Value in native/core/codec/picking.h. */
export const PLAIN_VALUES = ['mean', 'median', 'midpoint', 'min', 'max'] as const;
export type KernelValue = (typeof PLAIN_VALUES)[number] | 'refined';

export function pickingOf({ binning, tallies }: Pick<Model, 'binning' | 'tallies'>): Picking {
  const columns = binning.domain.length;
  const length = tallies.tallyRows.length + columns;
  const totals = {
    rowsBefore: allocate('uint32', length),
    sumBefore: allocate('float64', length),
    centre: allocate('float64', columns),
  };
  native().sumTallies({ tallies, totals });
  return attachable({ binning, tallies, totals, value: 0 });
}

/** A model with what is derived from it, so that no other thread derives that again. */
export interface ForestParts {
  model: Model;
  picking: Picking;
  reader: CodeReader;
}

type Derive<Part> = (prepared: PreparedModel, context: Context) => Promise<Part>;

export class PreparedModel {
  #parts: ForestParts | undefined;
  readonly model: Model;
  readonly sizes: Sizes;
  readonly encoder: Encoder;
  readonly inspector: Inspector;
  /** For a rotated model: the forest over its components, which does all that involves the trees. */
  readonly components: PreparedModel | undefined;
  #reader: CodeReader | undefined;
  #columnList: readonly Column[] | undefined;
  #picking: Picking | undefined;
  readonly #decoders = new Map<KernelValue, Decoder>();
  readonly #derived = new Map<Derive<object>, Promise<object>>();

  constructor(model: Model, { picking, reader }: Partial<ForestParts> = {}) {
    const { binning, trees } = model;
    const binBytes = treeKindOf(model).binBytes(binning);
    this.model = attachable(model);
    this.#picking = picking;
    this.#reader = reader;
    this.encoder = attachable({ binning, trees });
    this.inspector = attachable({ binning, columns: binning.domain.length, binBytes });
    this.components = model.rotation && new PreparedModel(unrotated(model));
    if (model.rotation) attachable(model.rotation);
    this.sizes = {
      columns: binning.domain.length,
      trees: trees.leaves.length,
      binBytes,
      boxBytes: native().boxBytes({ binning, trees, binBytes }),
      lost: LOST[model.codeType],
    };
  }

  get columnList(): readonly Column[] {
    this.#columnList ??= columnsOf(this.model);
    return this.#columnList;
  }

  get reader(): CodeReader {
    this.#reader ??= attachable({ ...this.encoder, ranks: share(native().rankLeaves(this.encoder)) });
    return this.#reader;
  }

  get picking(): Picking {
    this.#picking ??= pickingOf(this.model);
    return this.#picking;
  }

  get parts(): ForestParts {
    this.#parts ??= attachable({ model: this.model, picking: this.picking, reader: this.reader });
    return this.#parts;
  }

  /** An estimator improves on the mean. */
  decoder(value: KernelValue): Decoder {
    const decoder = this.#decoders.get(value) ?? {
      ...this.reader,
      ...this.picking,
      value: PLAIN_VALUES.indexOf(value === 'refined' ? 'mean' : value),
      estimator: value === 'refined' ? this.model.estimator : NO_ESTIMATOR,
    };
    this.#decoders.set(value, attachable(decoder));
    return decoder;
  }

  /** Made on first use, as part of that call's work. If that call fails or is aborted, the next one tries again. */
  derived<Part extends object>(derive: Derive<Part>, context: Context): Promise<Part> {
    const begun = this.#derived.get(derive) as Promise<Part> | undefined;
    if (begun) return begun.catch(() => this.derived(derive, context));
    const part = derive(this, context).catch((error) => {
      this.#derived.delete(derive);
      throw error;
    });
    this.#derived.set(derive, part);
    return part;
  }

  /** Gives the model's memory back. Nothing may use it afterwards, on any thread. */
  discard(): void {
    this.components?.discard();
    for (const part of [
      this.#parts,
      this.model,
      this.encoder,
      this.inspector,
      this.model.rotation,
      this.#reader,
      this.#picking,
      ...this.#decoders.values(),
    ])
      if (part) detach(part);
    for (const part of this.#derived.values()) void part.then(detach);
    this.#derived.clear();
    const derived = [this.#reader?.ranks ?? [], Object.values(this.#picking?.totals ?? {})].flat();
    for (const array of [
      this.model.trees.nodes,
      ...arraysOf(this.model).map(([, stored]) => stored),
      ...derived,
    ])
      discard(array);
  }

  batchOf(rows: number, partCost: number): Batch {
    const { columns, trees, boxBytes } = this.sizes;
    const parts = treeKindOf(this.model).boxesMerge;
    const treeBytes = this.model.trees.nodes.byteLength / trees;
    return {
      rows,
      trees,
      columns,
      boxBytes,
      treeBytes,
      partCost: parts ? partCost : Number.POSITIVE_INFINITY,
    };
  }
}
