/**
 * Finds principal components at a cost in proportion to the columns. Related columns are turned in blocks. The
 * strongest components of all blocks are still related, and are turned again, until one block holds them.
 */
import { type Matrix, rowCount, widthOf } from '../../../data/rows/matrix.js';
import type { ScaledRows } from '../../../engine/native.js';
import { COST, planEvenly } from '../../../engine/plan.js';
import { findPrincipal } from '../../../engine/tasks/rotate.js';
import { type Binning, startsOf } from '../../../model/parts/binning.js';
import { blankCodebook, type Features, THE_VALUE } from '../../../model/parts/estimators.js';
import type { Turn } from '../../../model/parts/rotation.js';
import { singly } from '../../../pool/ranges.js';
import { allocate, concatenate, share } from '../../../runtime/memory.js';
import { turnRows } from '../../codec/rotate.js';
import type { Context } from '../../context.js';
import { run } from '../../context.js';
import { sampleOf } from '../sample.js';
import type { Component } from './allocation.js';
import { groupRelated, groupsOf, listsOf } from './groups.js';

/** Rows of up to so many columns are turned whole, and wider ones in blocks. */
const COLUMNS = { whole: 1024, inBlock: 192 };
/** One component in so many goes on to the next round. */
const THINNING = 8;
const SAMPLE = { cells: 2 ** 25, leastRows: 1024, mostRows: 32_768 };

type Scaling = Omit<ScaledRows, 'values'>;
/** Its outputs lie in its slots, the strongest first. */
type Block = { slots: number[]; weights: Float32Array };

export interface Principal extends Scaling {
  blocks: Block[];
  /** Of what each slot holds after all blocks. */
  variances: Float64Array;
}

/** Leaves out every output that leads to none of the components. */
export function turnTo(
  { blocks, columnCentres, columnScales }: Principal,
  components: readonly Omit<Component, 'bits'>[],
): Turn {
  const needed = new Set(components.map(({ slot }) => slot));
  const kept: (Block & { outputs: number })[] = [];
  for (const { slots, weights } of [...blocks].reverse()) {
    const outputs = slots.map((slot) => needed.has(slot)).lastIndexOf(true) + 1;
    if (outputs === 0) continue;
    kept.unshift({ slots, outputs, weights: weights.subarray(0, outputs * slots.length) });
    for (const slot of slots) needed.add(slot);
  }
  return {
    columnCentres,
    columnScales,
    blockSizes: share(Uint32Array.from(kept.flatMap(({ slots, outputs }) => [slots.length, outputs]))),
    blockSlots: share(Uint32Array.from(kept.flatMap(({ slots }) => slots))),
    blockWeights: concatenate(
      'float32',
      kept.map(({ weights }) => weights),
    ),
    componentSlots: share(Uint32Array.from(components, ({ slot }) => slot)),
    componentSteps: share(Float32Array.from(components, ({ step }) => step)),
  };
}

/** Columns without a feature never vary, and are in no block. */
async function blocksOf(rows: Matrix, features: Features, context: Context): Promise<number[][]> {
  const count = features.featureLabel.length;
  const trees = count > COLUMNS.whole ? Math.ceil(count / COLUMNS.inBlock) : 1;
  const varies = (c: number): boolean => features.featureStart[c]! < features.featureStart[c + 1]!;
  const grouping = { importance: allocate('float32', count).fill(1), trees, effort: 0 };
  const lists =
    trees > 1
      ? listsOf(await groupRelated(rows, { ...grouping, codebook: blankCodebook(features, trees) }, context))
      : [Array.from({ length: widthOf(rows) }, (_, c) => c)];
  return lists.map((list) => list.filter(varies)).filter(({ length }) => length > 0);
}

/** Adds blocks for the rows' columns, which stand for those slots. */
async function addRound(
  principal: Principal,
  { rows, features, scaling, slots }: { rows: Matrix; features: Features; scaling: Scaling; slots: number[] },
  context: Context,
): Promise<Block[]> {
  const lists = await blocksOf(rows, features, context);
  if (lists.length === 0) return [];
  const size = slots.length / lists.length;
  const { cost, inline } = planEvenly(
    lists.length,
    (rowCount(rows) + 50 * size) * size ** 2 * COST.product,
    context.pool,
  );
  const job = { ...scaling, values: rows.data, groups: groupsOf(lists) };
  const found = await run(findPrincipal, job, { tiles: singly(lists.length), cost, inline }, context);
  const blocks = found.map(({ columns, variances, weights }) => {
    const own = columns.map((c) => slots[c]!);
    for (const [place, slot] of own.entries()) principal.variances[slot] = variances[place]!;
    return { slots: own, weights };
  });
  principal.blocks.push(...blocks);
  return blocks;
}

/** In the blocks' order, which keeps related ones near each other. */
function strongest(blocks: readonly Block[], variances: Float64Array): number[] {
  const slots = blocks.flatMap((block) => block.slots).filter((slot) => variances[slot]! > 0);
  const count = Math.ceil(slots.length / THINNING);
  const chosen = new Set([...slots].sort((a, b) => variances[b]! - variances[a]!).slice(0, count));
  return slots.filter((slot) => chosen.has(slot));
}

/** Each feature must be a column's value. Its importance is its weight in the error. */
export async function findComponents(
  matrix: Matrix,
  { binning, features, importance }: { binning: Binning; features: Features; importance: Float32Array },
  context: Context,
): Promise<Principal> {
  const columns = widthOf(matrix);
  const scaling = {
    columnCentres: share(binning.lowest.slice()),
    columnScales: allocate('float64', columns),
  };
  for (let c = 0; c < columns; c++) {
    const f = features.featureStart[c]!;
    if (f === features.featureStart[c + 1]) continue;
    scaling.columnCentres[c] = features.featureCentre[f]!;
    scaling.columnScales[c] = features.featureScale[f]! * importance[f]!;
  }
  const principal: Principal = { ...scaling, blocks: [], variances: new Float64Array(columns) };
  const count = Math.min(Math.max(Math.floor(SAMPLE.cells / columns), SAMPLE.leastRows), SAMPLE.mostRows);
  const sample = await sampleOf(matrix, count, context);
  let blocks = await addRound(
    principal,
    { rows: sample, features, scaling, slots: [...principal.variances.keys()] },
    context,
  );

  while (blocks.length > 1) {
    const slots = strongest(blocks, principal.variances);
    const rows = {
      data: allocate('float32', rowCount(sample) * slots.length),
      shape: [rowCount(sample), slots.length],
    };
    const rotation = turnTo(
      principal,
      slots.map((slot) => ({ slot, step: 1 })),
    );
    await turnRows({ rotation, binning, values: sample.data, components: rows.data, isBack: false }, context);
    const zeros = allocate('float64', slots.length);
    const standardised = {
      featureStart: startsOf(slots.map(() => 1)),
      featureLabel: allocate('float64', slots.length).fill(THE_VALUE),
      featureCentre: zeros,
      featureScale: share(Float64Array.from(slots, (slot) => 1 / Math.sqrt(principal.variances[slot]!))),
    };
    const unscaled = { columnCentres: zeros, columnScales: allocate('float64', slots.length).fill(1) };
    blocks = await addRound(principal, { rows, features: standardised, scaling: unscaled, slots }, context);
  }
  return principal;
}
