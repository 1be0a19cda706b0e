/** Neighbours as a table with one line for each, for files. */
import type { Ids } from '../../data/rows/matrix.js';
import { type Column, Table } from '../../data/rows/table.js';
import type { Nearest } from '../../engine/native.js';
import { allocate } from '../../runtime/memory.js';

const COLUMNS: Column[] = [
  { name: 'row', kind: 'integer' },
  { name: 'rank', kind: 'integer' },
  { name: 'neighbour', kind: 'integer' },
  { name: 'distance', kind: 'number' },
];

interface Listing {
  /** The number of the first row that was asked about. */
  firstRow: number;
  /** Of those rows, and of the index's. */
  ids: Ids | undefined;
  indexIds: Ids | undefined;
  /** Where the rows are the index's own. Each then gives up itself, or else its furthest neighbour. */
  isOwn: boolean;
}

/** Puts each row's identifiers just after its number. */
export function fieldOrder(name: string): number {
  const place = COLUMNS.findIndex((column) => column.name === name);
  return place >= 0 ? place : name.startsWith('neighbour_') ? 2.5 : 0.5;
}

export function neighbourTable(
  { count, neighbours, distances }: Nearest,
  { firstRow, ids = [], indexIds = [], isOwn }: Listing,
): Table {
  const [rows, kept] = [neighbours.length / count, isOwn ? count - 1 : count];
  const data = allocate('float64', rows * kept * COLUMNS.length);
  for (let row = 0, cell = 0; row < rows; row++) {
    for (let at = row * count, rank = 1; rank <= kept; at++) {
      if (isOwn && neighbours[at] === firstRow + row) continue;
      data[cell++] = firstRow + row;
      data[cell++] = rank++;
      data[cell++] = neighbours[at]!;
      data[cell++] = Number(distances[at]!.toPrecision(7));
    }
  }
  const idsAt = (id: Ids[number], field: number, first: number) =>
    Array.from(
      { length: rows * kept },
      (_, line) => id.values[data[line * COLUMNS.length + field]! - first] ?? null,
    );
  return new Table(COLUMNS, data, [
    ...ids.map((id) => ({ ...id, values: idsAt(id, 0, firstRow) })),
    ...indexIds.map((id) => ({ ...id, name: `neighbour_${id.name}`, values: idsAt(id, 2, 0) })),
  ]);
}
