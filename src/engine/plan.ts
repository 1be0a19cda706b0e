/** Cuts work into tiles. Costs are nanoseconds of one core, and need be right only to a factor of a few. */
import type { Executor } from '../pool/executor.js';
import { type Range, singly, splitEvenly, splitTapering } from '../pool/ranges.js';

export const COST = {
  /** One row down one tree. */
  trip: 50,
  /** Binning, picking or copying one cell. */
  cell: 3,
  /** Sorting or hashing one value. */
  key: 40,
  /** One multiplication in a vector. */
  product: 0.2,
  /** One of a rotation's weights, for one row. */
  turnedWeight: 0.05,
  /** Reading or writing one byte that is not in the cache. */
  byte: 0.1,
  /** Growing a tree, for each of its rows. */
  randomRow: 80,
  supervisedRow: 1000,
  smallTreeRow: 150,
  /** Measuring one row against the kept ones, and finding its neighbours in an index. */
  scoredRow: 15_000,
  searchedRow: 100_000,
  /** Finding the features that predict a column. */
  relatedColumn: 50_000,
  /** One entry of a code to repair. */
  repairedEntry: 3000,
};

/** Handing work to another thread and hearing back takes about this long. */
const HANDOVER = 75_000;
const LEAST_TILE = 200_000;
/** Short enough for jobs to take turns, and for progress to show. */
const MOST_TILE = 200e6;
/** A tile for another machine costs the submitter some milliseconds, so those are few and large. */
const SHARDS = { leastCost: 20e6, forEachCore: 2, most: 512 };

export interface Plan {
  tiles: Range[];
  cost: number;
  inline: boolean;
}

type Workers = Pick<Executor, 'workers' | 'isRemote'>;

const usefulWorkers = (cost: number, { workers }: Workers): number =>
  Math.max(1, Math.min(workers, Math.floor(cost / LEAST_TILE)));

/** The machine that takes a shard cuts it up again for its own cores. */
function planShards(count: number, cost: number, { workers }: Workers): Plan {
  const shards = Math.min(cost / SHARDS.leastCost, SHARDS.forEachCore * workers, SHARDS.most);
  return { tiles: splitEvenly(count, shards), cost, inline: false };
}

export interface TileBounds {
  /** Tiles begin at multiples of this. */
  unit?: number;
  /** The most units in a tile. */
  most?: number;
  /** Tiles for each worker, where the units differ in cost. */
  rounds?: number;
}

/** Tiles of one size, and as many for each worker. */
export function planEvenly(
  count: number,
  unitCost: number,
  executor: Workers,
  bounds: TileBounds = {},
): Plan {
  const { unit = 1, most = MOST_TILE / unitCost, rounds = 1 } = bounds;
  const cost = count * unitCost;
  const workers = usefulWorkers(cost, executor);
  const tiles = workers * Math.max(workers > 1 ? rounds : 1, Math.ceil(count / most / workers));
  return { tiles: splitEvenly(count, tiles, unit), cost, inline: cost <= HANDOVER };
}

/** For a step that cannot be shared. */
export const planOneTile = (cost: number): Plan => ({ tiles: singly(1), cost, inline: cost <= HANDOVER });

/** On tall data a tile's scratch memory costs as much as a tree, so it should serve several. */
const SCRATCH_TREES = 10;

export function planGrowth(trees: number, treeCost: number, executor: Workers): Plan {
  const cost = trees * treeCost;
  if (executor.isRemote) return planShards(trees, cost, executor);
  const most = Math.max(MOST_TILE / treeCost, SCRATCH_TREES);
  return {
    tiles: splitTapering(trees, usefulWorkers(cost, executor), LEAST_TILE / treeCost, most),
    cost,
    inline: cost <= HANDOVER,
  };
}

export function planRepair(rows: number, trees: number, executor: Workers): Plan {
  const rowCost = trees * COST.repairedEntry;
  return executor.isRemote
    ? planShards(rows, rows * rowCost, executor)
    : planEvenly(rows, rowCost, executor, { rounds: 2 });
}

/** Rows times trees. */
export interface Batch {
  rows: number;
  trees: number;
  columns: number;
  /** The memory of one row's box, and of the mean tree. */
  boxBytes: number;
  treeBytes: number;
  /** What a row costs for each run into which its trees are parted. Infinite where they cannot be. */
  partCost: number;
}

export interface BatchPlan extends Plan {
  /** More than one where tiles share rows. Each of `tiles` is then walked once with each of these. */
  treeRuns: Range[];
  /** The most rows that go through a tree together. */
  passRows: number;
}

/** The boxes of one pass take at most this much, which bounds a worker's scratch memory. */
const PASS_BYTES = 2 ** 24;
const PASS_ROWS = { least: 512, most: 32_768 };

/**
 * A pass reads each tree once, so large trees want many rows to share that cost. Trees that are
 * small, or small beside the width of a row, do better with rows that stay in the cache.
 */
function passRowsFor({ columns, boxBytes, treeBytes }: Batch): number {
  const sharing = treeBytes > 8 * columns ? treeBytes / 20 : 0;
  const wanted = Math.min(Math.max(sharing, PASS_ROWS.least), PASS_ROWS.most);
  return Math.max(64, Math.floor(Math.min(wanted, PASS_BYTES / boxBytes)));
}

/** How long one tile takes. A few rows fetch only their own paths, and many the whole tree. */
function tileCost(batch: Batch, rowParts: number, treeParts: number): number {
  const rows = Math.ceil(batch.rows / rowParts);
  const treeCost = rows * COST.trip + Math.min(batch.treeBytes * COST.byte, rows * 4 * COST.trip);
  return (
    Math.ceil(batch.trees / treeParts) * treeCost + (treeParts > 1 ? rows * batch.partCost + HANDOVER : 0)
  );
}

const rowCostOf = ({ trees, columns }: Pick<Batch, 'trees' | 'columns'>): number =>
  trees * COST.trip + columns * COST.cell;

/** Tiles of rows, each of which goes through all trees. */
export function planPasses(
  batch: Pick<Batch, 'rows' | 'trees' | 'columns'>,
  passRows: number,
  executor: Workers,
): Plan {
  const rowCost = rowCostOf(batch);
  if (executor.isRemote) return planShards(batch.rows, batch.rows * rowCost, executor);
  return planEvenly(batch.rows, rowCost, executor, { most: Math.max(passRows, MOST_TILE / rowCost) });
}

/** Where the rows are too few to give each worker a whole pass, workers share rows and part the trees. */
export function planBatch(batch: Batch, executor: Workers): BatchPlan {
  const { rows, trees } = batch;
  const passRows = passRowsFor(batch);
  const cost = rows * rowCostOf(batch);
  const workers = executor.isRemote ? 1 : usefulWorkers(cost, executor);
  let best = { rowParts: workers, treeParts: 1 };
  for (let rowParts = Math.max(1, Math.ceil(rows / passRows)); rowParts <= workers / 2; rowParts++) {
    const treeParts = Math.min(trees, Math.floor(workers / rowParts));
    if (tileCost(batch, rowParts, treeParts) < tileCost(batch, best.rowParts, best.treeParts))
      best = { rowParts, treeParts };
  }
  const plan =
    best.treeParts > 1
      ? { tiles: splitEvenly(rows, best.rowParts), cost, inline: false }
      : planPasses(batch, passRows, executor);
  return { ...plan, treeRuns: splitEvenly(trees, best.treeParts), passRows };
}
