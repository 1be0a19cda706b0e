/** Scores as a table, for files and CSV replies. */

import { defineRowMaker } from '../../data/rows/pending.js';
import { type Column, Table } from '../../data/rows/table.js';
import { BLAMED_COLUMNS } from '../../engine/tasks/score.js';
import { allocate } from '../../runtime/memory.js';
import { type ScoredBatch, type Scores, scoresOf } from './score.js';

const PARTS = ['column', 'seen', 'expected'] as const;
/** Not column1, which is the name of a first column without one, and so often an identifier's. */
const NAMES = { column: 'blame', seen: 'seen', expected: 'expected' };

/** The blamed columns differ in kind from row to row, so their values are text. */
export function scoreTable({ scores, percentiles, blame, ids }: Scores): Table {
  const texts = Array.from({ length: BLAMED_COLUMNS }, (_, place) =>
    PARTS.map((part) => ({
      name: `${NAMES[part]}${place + 1}`,
      place,
      part,
      labels: new Map<string, number>(),
    })),
  ).flat();
  const data = allocate('float64', scores.length * (2 + texts.length));
  for (let row = 0, at = 0; row < scores.length; row++) {
    data[at++] = Number(scores[row]!.toFixed(6));
    data[at++] = Number(percentiles[row]!.toFixed(2));
    for (const { place, part, labels } of texts) {
      const cell = blame[row]![place]?.[part] ?? null;
      if (cell !== null && !labels.has(`${cell}`)) labels.set(`${cell}`, labels.size);
      data[at++] = cell === null ? Number.NaN : labels.get(`${cell}`)!;
    }
  }
  const columns: Column[] = [
    { name: 'score', kind: 'number' },
    { name: 'percentile', kind: 'number' },
    ...texts.map(({ name, labels }): Column => ({ name, kind: 'category', labels: [...labels.keys()] })),
  ];
  return new Table(columns, data, ids);
}

export const scoreRows = defineRowMaker(import.meta.url, 'scoreRows', (batch: ScoredBatch, rows) =>
  scoreTable(scoresOf(batch, rows)),
);
