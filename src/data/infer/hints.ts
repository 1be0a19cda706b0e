/** Points out training columns that are probably not meant as they were read. */
import { grouped, shown } from '../../wording.js';
import { asArgument, type ColumnOptions, typesByKey, warn } from '../cells/options.js';
import { keyOf } from '../cells/words.js';
import type { Table } from '../rows/table.js';

/** With fewer rows, distinct values are no surprise. */
const LEAST_ROWS = 20;
const DISTINCT_SHARE = 0.95;
const AMOUNT =
  /^(?:[-+]?\p{Sc} ?-?\d[\d.,]*|\(\p{Sc}?\d[\d.,]*\)|[-+]?\d[\d.,]*(?:-| ?[%\p{Sc}]| [\p{L}°/]{1,4}))$/u;

const isNamedAsId = (name: string): boolean =>
  /(?:^|[\W_])(?:id|key|index|uuid)$/i.test(name) || /[a-z]I[dD]$/.test(name);

/** Measurements can be distinct too, so integers also need the name, or to count up without a gap. */
function isSerial({ data, shape: [rows, width] }: Table, column: number, name: string): boolean {
  let [least, most] = [data[column]!, data[column]!];
  const values = new Float64Array(rows);
  for (let row = 0; row < rows; row++) {
    const value = data[row * width + column]!;
    if (row > 0 && value === values[row - 1]) return false;
    values[row] = value;
    [least, most] = [Math.min(least, value), Math.max(most, value)];
  }
  if (most - least + 1 !== rows && !isNamedAsId(name)) return false;
  return values.sort().every((value, row) => row === 0 || value > values[row - 1]!);
}

function countPresent({ data, shape: [, width] }: Table, column: number): number {
  let count = 0;
  for (let at = column; at < data.length; at += width) if (!Number.isNaN(data[at])) count++;
  return count;
}

export function giveHints(table: Table, options: ColumnOptions): void {
  const [rows] = table.shape;
  const types = typesByKey(options);
  for (const [c, column] of table.columns.entries()) {
    const { name } = column;
    if (types.has(keyOf(name))) continue;
    const labels = column.kind === 'category' ? column.labels : [];
    // Notes are left blank in most rows.
    const cells = labels.length >= DISTINCT_SHARE * LEAST_ROWS ? countPresent(table, c) : rows;
    const amounts = labels.filter((label) => AMOUNT.test(label));
    if (labels.length > 4 && amounts.length > labels.length / 4) {
      const message =
        `Column ${shown(name)} is read as a category, because of cells such as ${shown(amounts[0])}. ` +
        `Write them as plain numbers in one unit, or give --type ${asArgument(name)}=category to keep them as labels.`;
      warn(options, { code: 'NUMBERS_AS_TEXT', message });
    } else if (
      cells >= LEAST_ROWS &&
      (column.kind === 'integer' ? isSerial(table, c, name) : labels.length >= DISTINCT_SHARE * cells)
    ) {
      const message =
        `Column ${shown(name)} looks like an identifier${labels.length > 0 ? ' or free text' : ''}: it has ${grouped(labels.length || rows)} different values in ` +
        `${grouped(cells)} cells. Give --id ${asArgument(name)} to carry it along outside the model, or --ignore ${asArgument(name)}.`;
      warn(options, { code: 'LOOKS_LIKE_ID', message });
    }
  }
}
