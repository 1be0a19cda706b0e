/** Picks the unusual rows out of a stream of scored ones. */
import type { Ids } from '../../data/rows/matrix.js';
import { type Cell, Table } from '../../data/rows/table.js';
import { allocate } from '../../runtime/memory.js';
import { type Blame, type ScoredBatch, scoresOf } from './score.js';
import { scoreTable } from './score-table.js';

export type NamedBatch = ScoredBatch & { ids?: Ids | undefined };

interface Picked {
  row: number;
  score: number;
  percentile: number;
  blame: Blame[];
  ids: Cell[];
}

const byScore = (a: Pick<Picked, 'row' | 'score'>, b: typeof a): number => b.score - a.score || a.row - b.row;

/** The scores' table, with a first column for the rows' numbers. */
function tableOf(picked: Picked[], ids: Ids | undefined): Table {
  const { columns, data } = scoreTable({
    scores: picked.map(({ score }) => score),
    percentiles: picked.map(({ percentile }) => percentile),
    blame: picked.map(({ blame }) => blame),
  });
  const cells = allocate('float64', data.length + picked.length);
  for (const [i, { row }] of picked.entries())
    cells.set(
      [row, ...data.subarray(i * columns.length, (i + 1) * columns.length)],
      i * (columns.length + 1),
    );
  const pickedIds = ids?.map((id, at) => ({ ...id, values: picked.map((own) => own.ids[at]!) }));
  return new Table([{ name: 'row', kind: 'integer' }, ...columns], cells, pickedIds);
}

/** Gives the rows past the percentile `above`, in their order, or with `top` only so many, the most unusual first. */
export async function* selectRows(
  batches: AsyncIterable<NamedBatch>,
  { top, above = -1 }: { top?: number | undefined; above?: number | undefined },
): AsyncGenerator<Table> {
  let [best, firstRow, ids]: [Picked[], number, Ids | undefined] = [[], 0, undefined];
  for await (const batch of batches) {
    const least = best.length === top ? best.at(-1)!.score : Number.NEGATIVE_INFINITY;
    const found: Pick<Picked, 'row' | 'score'>[] = [];
    for (const [row, score] of batch.scores.entries()) {
      if (score > least && batch.percentiles[row]! > above) found.push({ row, score });
    }
    const picked = (top === undefined ? found : found.sort(byScore).slice(0, top)).map(({ row, score }) => ({
      row: firstRow + row,
      score,
      percentile: batch.percentiles[row]!,
      blame: scoresOf(batch, { begin: row, end: row + 1 }).blame[0]!,
      ids: (batch.ids ?? []).map(({ values }) => values[row] ?? null),
    }));
    ids = batch.ids?.map((id) => ({ ...id, values: [] }));
    firstRow += batch.scores.length;
    if (top === undefined) yield tableOf(picked, ids);
    else best = [...best, ...picked].sort(byScore).slice(0, top);
  }
  if (top !== undefined) yield tableOf(best, ids);
}
