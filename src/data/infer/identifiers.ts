/** Finds the training columns whose cells name rows or people. As labels, all of those would be stored in the model. */
import type { CellCounts } from '../cells/cell-counts.js';
import { countLabels } from '../cells/labels.js';
import type { Roles } from '../cells/options.js';
import { type Column, listOf, type Table } from '../rows/table.js';

/** Fewer labels may each occur once by chance. */
const LEAST_SINGLE_LABELS = 10;
/** A column such as `customer` may also hold a few kinds of customer, each many times. */
const MOST_KINDS = 20;
/** With fewer rows, distinct numbers are no surprise. */
const LEAST_SERIAL_ROWS = 20;
const LEAST_CONTACT = 1e6;

const PERSON = 'customer|client|patient|employee|user|member|student|author|owner|person|passenger';
/** Headings, as lower-case words. Those of the first kind may also stand over kinds of people or things. */
const MAYBE_PEOPLE = new RegExp(`^(?:name|${PERSON})$`);
const NAMES = new RegExp(`^(?:first|last|full|given|family|middle|sur|${PERSON}) ?name$`);
const CONTACTS = /(?:^| )(?:(?:tele)?phone|mobile|address|ssn|iban|passport)(?: n(?:umber|o))?$/;

const wordsOf = (heading: string): string =>
  heading
    .replace(/(?<=[a-z])(?=[A-Z])|[\W_]+/g, ' ')
    .trim()
    .toLowerCase();

/** Long whole numbers under such a heading are no quantities. Shorter ones may count phones, or price them. */
export const areContactNumbers = (name: string, { numbers, fractions, least }: CellCounts): boolean =>
  numbers > 0 && fractions === 0 && least >= LEAST_CONTACT && CONTACTS.test(wordsOf(name));

/** Whether half of a category's cells have a label of their own, or its name or labels show that they are of people. */
function namesRows(name: string, labels: readonly string[], counts: Float64Array, cells: number): boolean {
  const mostHave = (form: RegExp): boolean =>
    2 * labels.filter((label) => form.test(label)).length > labels.length;
  const singles = counts.filter((count) => count === 1).length;
  if (singles >= LEAST_SINGLE_LABELS && 2 * singles >= cells) return true;
  if (mostHave(/^[^\s@]+@[^\s@.]+\.[^\s@]+$/)) return true;
  const words = wordsOf(name);
  const areMany = labels.length > Math.min(MOST_KINDS, cells / 2);
  // Without digits, such a column may only say whether there is a phone, or what kind of address.
  if (CONTACTS.test(words)) return areMany || mostHave(/\d/);
  return NAMES.test(words) ? labels.length > 0 : MAYBE_PEOPLE.test(words) && areMany;
}

export const isGuessed = (column: Column, { ids, ignored, types }: Roles): boolean =>
  listOf(column) === undefined && ![ids, ignored, types].some((names) => names.has(column.name));

/** How many cells each has, by its name. */
export function chooseIdentifiers(table: Table, roles: Roles): Map<string, number> {
  const chosen = new Map<string, number>();
  for (const { column, counts } of countLabels(table)) {
    const { name, labels } = column;
    const cells = counts.reduce((all, count) => all + count, 0);
    if (isGuessed(column, roles) && name !== roles.target && namesRows(name, labels, counts, cells))
      chosen.set(name, cells);
  }
  return chosen;
}

const isNamedAsId = (name: string): boolean =>
  /(?:^|[\W_])(?:id|key|index|uuid)$/i.test(name) || /[a-z]I[dD]$/.test(name);

/** Measurements can be distinct too, so integers also need the name, or to count up without a gap. */
export function isSerial({ columns, data, shape: [rows, width] }: Table, column: number): boolean {
  if (rows < LEAST_SERIAL_ROWS) return false;
  let [least, most] = [data[column]!, data[column]!];
  const values = new Float64Array(rows);
  for (let row = 0; row < rows; row++) {
    const value = data[row * width + column]!;
    if (row > 0 && value === values[row - 1]) return false;
    values[row] = value;
    [least, most] = [Math.min(least, value), Math.max(most, value)];
  }
  if (most - least + 1 !== rows && !isNamedAsId(columns[column]!.name)) return false;
  return values.sort().every((value, row) => row === 0 || value > values[row - 1]!);
}
