/** Cuts row groups into tiles. A column of a group can only be decoded or encoded whole. */
import type { Range } from '../../../pool/ranges.js';
import { type FileWork, stretchesOf } from '../../rows/work.js';

const TILE_CELLS = 2 ** 16;
const ROUND_CELLS = { perWorker: 2 ** 18, most: 2 ** 25 };

/** Neighbouring columns that together are worth a tile. */
export const spansOf = (width: number, rows: number): Range[] =>
  stretchesOf(width, Math.ceil(TILE_CELLS / Math.max(rows, 1)));

/** Takes from `groups` those for one job, and at least one. */
export function takeRound<Group extends { rows: Range }>(
  groups: Group[],
  width: number,
  { pool }: FileWork,
): Group[] {
  const cells = Math.min(ROUND_CELLS.perWorker * pool.workers, ROUND_CELLS.most);
  const count = groups.findIndex(({ rows }) => (rows.end - groups[0]!.rows.begin) * width >= cells) + 1;
  return groups.splice(0, count || groups.length);
}
