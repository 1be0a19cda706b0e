/** Makes a model of another library's forest. */
import { keyOf, numberedName } from '../../data/cells/words.js';
import { conformRows, type RowsInput } from '../../data/infer/conform.js';
import { type Matrix, rowCount } from '../../data/rows/matrix.js';
import type { Schema } from '../../data/rows/schema.js';
import { type Column, Table } from '../../data/rows/table.js';
import { native } from '../../engine/native.js';
import { COST, planEvenly } from '../../engine/plan.js';
import { type ColumnTallies, tally } from '../../engine/tasks/tally.js';
import { checkWhole, EforestError } from '../../errors.js';
import { checksum } from '../../model/file/sections.js';
import { fingerprintOf } from '../../model/fingerprint.js';
import { type Axis, axesOf } from '../../model/import/axes.js';
import { compileTrees } from '../../model/import/compile.js';
import type { LibraryColumn, LibraryForest, LibraryOptions } from '../../model/import/library-forest.js';
import { inPreorder } from '../../model/import/preorder.js';
import { readLibraryForest } from '../../model/import/read.js';
import { codeTypeOf, MAX_TREES, type Model, nodesOf } from '../../model/model.js';
import { type Binning, Domain, startsOf, type Tallies } from '../../model/parts/binning.js';
import { NO_ESTIMATOR } from '../../model/parts/estimators.js';

import { naming } from '../../runtime/files.js';
import { allocate, concatenate, share } from '../../runtime/memory.js';
import { shown } from '../../wording.js';
import { type Context, type RowsOptions, run } from '../context.js';
import { refusedValue } from '../faults.js';

export interface ImportOptions extends RowsOptions, LibraryOptions {
  /** Rows from which to learn ranges and means, or a function that reads them by the forest's schema. */
  data?: RowsInput | ((schema: Schema) => Promise<RowsInput>) | undefined;
}

function schemaOf(columns: readonly LibraryColumn[], axes: readonly Axis[]): Schema {
  const given = columns.map(({ name }) => name ?? '');
  // Names are matched whatever their case, so two that differ only in that cannot serve.
  const hasHeader = new Set(['', ...given.map(keyOf)]).size > given.length;
  const names = hasHeader ? given : given.map((_, c) => numberedName(c));
  const typed = columns.map(({ labels }, c): Column => {
    const name = names[c]!;
    if (!axes[c]!.isCategory) return { name, kind: 'number' };
    return labels ? { name, kind: 'category', labels } : { name, kind: 'integer' };
  });
  if (!hasHeader && typed.every(({ kind }) => kind !== 'category')) {
    return { kind: 'matrix', dtype: 'float64', shape: [columns.length] };
  }
  return { kind: 'table', columns: typed, ids: [], origin: { names, hasHeader, truthIsNumber: true } };
}

/** A forest without names takes those of its rows, or their shape. */
function schemaFor(rows: Matrix, given: unknown, own: Schema, axes: readonly Axis[]): Schema {
  if (own.kind === 'table') return own;
  if (given instanceof Table && given.origin?.hasHeader && given.columns.length === axes.length) {
    return schemaOf(
      given.columns.map(({ name }) => ({ name, isCategory: false })),
      axes,
    );
  }
  return rows.shape.length > 2 ? { ...own, shape: rows.shape.slice(1) } : own;
}

type Cuts = Pick<Binning, 'domain' | 'cuts' | 'cutStart'>;

async function tallyRows(
  rows: Matrix,
  cuts: Cuts,
  { sentinel }: LibraryForest,
  context: Context,
): Promise<ColumnTallies[]> {
  const job = {
    ...cuts,
    values: share(rows.data),
    markerAbove: sentinel?.isMarker ? sentinel.above : 0,
    markerAtMost: sentinel?.isMarker ? sentinel.atMost : 0,
  };
  const plan = planEvenly(cuts.domain.length, rowCount(rows) * 2 * COST.key, context.pool, { rounds: 4 });
  const parts = await run(tally, job, plan, context);
  const refused = parts.find((part) => part.refused)?.refused;
  if (refused) throw refusedValue(rows, refused, 0);
  return parts.flatMap((part) => part.columns);
}

function rangeOf({ labels }: LibraryColumn, axis: Axis, { range }: ColumnTallies): Axis['range'] {
  if (range === undefined) return axis.range;
  if (!axis.isCategory) return range;
  return labels ? [0, labels.length - 1] : [Math.min(range[0], 0), Math.max(range[1], axis.range[1] || 0)];
}

function describeColumns(
  { columns }: LibraryForest,
  axes: readonly Axis[],
  cuts: Cuts,
  found: readonly ColumnTallies[],
): { binning: Binning; tallies: Tallies } {
  const ranges = axes.map((axis, c) => rangeOf(columns[c]!, axis, found[c]!));
  const each = <Name extends keyof ColumnTallies>(name: Name) => found.map((column) => column[name]);
  return {
    binning: {
      ...cuts,
      binCount: share(
        Uint32Array.from(axes, (axis, c) => axis.cuts.length + 1 + Math.sign(found[c]!.missingRows)),
      ),
      missingRows: share(Uint32Array.from(found, (column) => column.missingRows)),
      lowest: share(Float64Array.from(ranges, ([lowest]) => lowest)),
      highest: share(Float64Array.from(ranges, ([, highest]) => highest)),
      scale: allocate('float64', axes.length),
    },
    tallies: {
      tallyStart: startsOf(found.map(({ steps }) => steps.length)),
      tallyStep: concatenate('uint32', each('steps')),
      tallyRows: concatenate('uint32', each('rows')),
      tallyMean: concatenate('float64', each('means')),
    },
  };
}

function checkOptions({ trees, missing }: ImportOptions): void {
  if (trees !== undefined) checkWhole('trees', trees, 1, MAX_TREES);
  if (missing !== undefined && (typeof missing !== 'number' || Math.abs(Math.fround(missing)) === Infinity)) {
    throw new EforestError('BAD_OPTION', `Expected a finite float32 for missing, but got ${shown(missing)}.`);
  }
}

function compile(path: string, forest: LibraryForest) {
  try {
    const ordered = forest.trees.map((tree, place) => inPreorder(tree, place, forest.columns.length));
    const axes = axesOf(forest, ordered);
    return { axes, trees: compileTrees(forest, ordered, axes, native().packImportedTree) };
  } catch (error) {
    throw naming(path, error);
  }
}

export async function importModel(path: string, options: ImportOptions, context: Context): Promise<Model> {
  checkOptions(options);
  const { data = [], missing, trees: count, ...reading } = options;
  const forest = await readLibraryForest(path, { missing, trees: count });
  const { axes, trees } = compile(path, forest);
  for (const warning of forest.warnings) context.onWarning(warning);

  const own = schemaOf(forest.columns, axes);
  const given = typeof data === 'function' ? await data(own) : data;
  const rows = conformRows(given, own, { ...reading, onWarning: context.onWarning });
  const cuts = {
    domain: share(Uint8Array.from(axes, (axis) => (axis.isCategory ? Domain.category : Domain.float64))),
    cutStart: startsOf(axes.map((axis) => axis.cuts.length)),
    cuts: concatenate(
      'float64',
      axes.map((axis) => axis.cuts),
    ),
  };
  const { binning, tallies } = describeColumns(
    forest,
    axes,
    cuts,
    await tallyRows(rows, cuts, forest, context),
  );
  const checksums = trees.leaves.map((_, tree) => checksum(nodesOf(trees, tree)));
  return {
    schema: schemaFor(rows, given, own, axes),
    training: {
      method: 'imported',
      rows: rowCount(rows),
      seed: 0,
      maxDepth: null,
      minLeaf: 1,
      rowsPerTree: null,
      library: forest.library,
      ...(forest.sentinel?.isMarker && { missing: forest.sentinel.value }),
    },
    codeType: codeTypeOf(trees.numbers),
    fingerprint: fingerprintOf({ binning, trees, checksums }),
    binning,
    tallies,
    trees,
    estimator: NO_ESTIMATOR,
  };
}
