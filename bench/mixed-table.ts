/** A generated table like a firm's own: amounts, counts, labels, a date and a flag, some of them missing. */
import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { seededRandom } from '../src/data/rows/drawings.js';

const MISSING_SHARE = 0.05;
const DAY_MS = 86_400_000;
const LINES_AT_ONCE = 4096;

/** Makes a cell from a number between 0 and 1. */
type CellOf = (level: number) => string;

const amount: CellOf = (level) => Math.exp(9 * level).toFixed(2);
const measure: CellOf = (level) => (200 * level - 100).toFixed(3);
const count: CellOf = (level) => `${Math.floor(80 * level ** 2)}`;
const label =
  (name: string, labels: number): CellOf =>
  (level) =>
    `${name}-${Math.floor(labels * level ** 2)}`;

const COLUMNS = Object.entries<CellOf>({
  balance: amount,
  income: amount,
  spent: amount,
  refunds: amount,
  north: measure,
  east: measure,
  trend: measure,
  rating: measure,
  age: count,
  visits: count,
  calls: count,
  plan: label('plan', 4),
  channel: label('channel', 9),
  region: label('region', 30),
  product: label('product', 200),
  joined: (level) => new Date(DAY_MS * Math.floor(16_000 + 4000 * level)).toISOString().slice(0, 10),
  active: (level) => `${level > 0.4}`,
});

export const MIXED_COLUMNS = COLUMNS.length;

function* linesOf(rows: number, seed: number): Generator<string> {
  const random = seededRandom(seed);
  const line = (): string => {
    // One level for the whole row, so that its columns are related.
    const shared = random();
    const cells = COLUMNS.map(([, cellOf], column) =>
      column % 3 === 0 && random() < MISSING_SHARE ? '' : cellOf((shared + random()) / 2),
    );
    return `${cells.join()}\n`;
  };
  yield `${COLUMNS.map(([name]) => name).join()}\n`;
  for (let done = 0; done < rows; done += LINES_AT_ONCE)
    yield Array.from({ length: Math.min(LINES_AT_ONCE, rows - done) }, line).join('');
}

/** Writes it as CSV, and gives the path. */
export async function writeMixedTable(path: string, rows: number, seed: number): Promise<string> {
  await pipeline(linesOf(rows, seed), createWriteStream(path));
  return path;
}
