/** Points out training columns that are probably not meant as they were read. */
import { grouped, shown } from '../../errors.js';
import type { Table } from '../table.js';
import { type ColumnOptions, typesByKey, warn } from './options.js';
import { keyOf } from './words.js';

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

export function giveHints(table: Table, options: ColumnOptions): void {
  const [rows] = table.shape;
  const types = typesByKey(options);
  for (const [c, column] of table.columns.entries()) {
    const { name } = column;
    if (types.has(keyOf(name))) continue;
    const labels = column.kind === 'category' ? column.labels : [];
    const amounts = labels.filter((label) => AMOUNT.test(label));
    if (labels.length > 4 && amounts.length > labels.length / 4) {
      const message =
        `Column ${shown(name)} is read as a category, because of cells such as ${shown(amounts[0])}. ` +
        `Write them as plain numbers, or give --type ${name}=category.`;
      warn(options, { code: 'NUMBERS_AS_TEXT', message });
    } else if (
      rows >= LEAST_ROWS &&
      (column.kind === 'integer' ? isSerial(table, c, name) : labels.length >= DISTINCT_SHARE * rows)
    ) {
      const message =
        `Column ${shown(name)} looks like an identifier: it has ${grouped(labels.length || rows)} different values in ` +
        `${grouped(rows)} rows. Give --id ${name} to carry it along outside the model, or --ignore ${name}.`;
      warn(options, { code: 'LOOKS_LIKE_ID', message });
    }
  }
}
