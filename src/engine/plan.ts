/** Cuts a batch's work, which is rows times trees, into shards. */
import { type Range, splitEvenly } from '../pool/ranges.js';

export interface Workload {
  rows: number;
  trees: number;
  columns: number;
  /** The memory of one row's box. */
  boxBytes: number;
  /** Whether workers may share a row by parting its trees. */
  treesPart: boolean;
  meanLeaves: number;
  workers: number;
}

export interface Plan {
  rowRanges: Range[];
  /** More than one where the rows alone are too few to go round. */
  treeRanges: Range[];
  /** The rows that go through a tree together. */
  tileRows: number;
  inline: boolean;
}

// Work is counted in trips of one row down one tree, which take some tens of nanoseconds each.
const INLINE_TRIPS = 1500;
const LEAST_SHARD_TRIPS = 4000;
const SHARD_TRIPS = 4_000_000;
const COLUMNS_PER_TRIP = 16;

const TILE_BYTES = 2 ** 24;
const LEAST_TILE_ROWS = 512;
/** The fewest rows for which the kernels use their fast path through the top of a tree. */
const CROWN_ROWS = 256;
const MOST_TILE_ROWS = 32_768;
/** A cache line of each row's code, so that shards of the same rows seldom write to one line. */
const TREE_UNIT = 32;

/**
 * A tile reads each tree once, so large trees want many rows to share that cost. Trees that are
 * small, or small beside the width of a row, do better with a tile that stays in the cache.
 */
function tileRowsFor({ columns, boxBytes, meanLeaves }: Workload): number {
  const sharing = meanLeaves > 4 * columns ? meanLeaves / 6 : 0;
  const wanted = Math.min(Math.max(sharing, LEAST_TILE_ROWS), MOST_TILE_ROWS);
  return Math.max(64, Math.floor(Math.min(wanted, TILE_BYTES / boxBytes)));
}

export function planBatch(work: Workload): Plan {
  const { rows, trees } = work;
  const tileRows = tileRowsFor(work);
  const tripsPerRow = trees + work.columns / COLUMNS_PER_TRIP;
  const inline = rows * tripsPerRow <= INLINE_TRIPS;
  const workers = Math.max(1, Math.min(work.workers, Math.floor((rows * tripsPerRow) / LEAST_SHARD_TRIPS)));

  // Below a quarter of a tile, it is cheaper for workers to share the rows and part the trees.
  const rowParts = Math.max(1, Math.floor(rows / Math.max(tileRows / 4, Math.min(tileRows, CROWN_ROWS))));
  const treeRanges = splitEvenly(
    trees,
    work.treesPart ? workers / rowParts : 1,
    Math.min(TREE_UNIT, Math.ceil(trees / 2)),
  );
  const perRound = Math.ceil(workers / treeRanges.length);
  const shardRows = treeRanges.length > 1 ? tileRows : Math.max(tileRows, SHARD_TRIPS / tripsPerRow);
  const rounds = Math.ceil(rows / shardRows / perRound);
  return { rowRanges: splitEvenly(rows, rounds * perRound), treeRanges, tileRows, inline };
}
