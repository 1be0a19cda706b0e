/** Points out training columns that are probably not meant as they were read. */

import { type Warning, warningOf } from '../../errors.js';
import type { Remedy } from '../../problems.js';
import { counted, shown } from '../../wording.js';
import { parseShortMonth } from '../cells/dates.js';
import { formOf, shareOf } from '../cells/forms.js';
import { type ColumnOptions, type Roles, retyping, settingAside, warn } from '../cells/options.js';
import type { Column, Table } from '../rows/table.js';
import { isGuessed, isSerial } from './identifiers.js';

/** Fewer, such as 2, 4 and "more", serve the trees as well as numbers would. */
const LEAST_LABELS = 5;
/** The most frequent labels speak for the rest. */
const SAMPLE_LABELS = 1000;

const WITH_UNIT =
  /^(?:[-+]?\p{Sc} ?-?\d[\d.,]*[kKMB]?|[<>≤≥~] ?-?\d[\d.,]*|[-+]?\d[\d.,]*(?:[-*]| ?[%\p{Sc}]|(?!st|nd|rd|th) ?[\p{L}°/]{1,4}))$/u;
const MONTH = '(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}';
/** Quarters, weeks, times of day, and days or months in forms that are not read. */
const LIKE_DATE = [
  String.raw`^\d{4}[- ]?[QW]\d\d?$|^Q\d[- /]?\d{4}$`,
  String.raw`(?:^| )\d\d?:\d\d\b`,
  String.raw`^\d{1,4}([-/])\d\d?\1\d{1,4}\b`,
  String.raw`^\d\d?\.?[- ]\p{L}{3,9}\.?[- ]\d{4}$`,
  String.raw`^${MONTH}[- ]\d\d?$|^\d\d?[- ]${MONTH}$`,
].map((source) => new RegExp(source, 'iu'));
/** Whether a column of each kind could take a label. */
const FITS = {
  number: (label: string) => formOf(label) === 'number',
  date: (label: string) => formOf(label) === 'date' || !Number.isNaN(parseShortMonth(label)),
};
const SEPARATORS = ['\t', ';', ',', '|', '^', '~', ':', '\x01', ' '];

interface Category {
  name: string;
  labels: readonly string[];
  sample: readonly string[];
}

const sampled = ({ name, labels }: Omit<Category, 'sample'>): Category => ({
  name,
  labels,
  sample: labels.slice(0, SAMPLE_LABELS),
});

const evidenceOf = (values: number, cells: number): string =>
  `${counted(values, 'different value')} in ${counted(cells, 'cell')}`;

function identifierHint({ name, labels }: Category, cells: number): Warning {
  const reason = `it is taken as an identifier or free text, and kept out of the model, judging by its name and its ${evidenceOf(labels.length, cells)}.`;
  return warningOf('LOOKS_LIKE_ID', reason, {
    column: name,
    remedies: [
      { option: 'ignore', value: name, effect: 'to leave it out of the results too' },
      retyping(name, 'category', 'to learn them as labels, which the model then holds'),
    ],
  });
}

function serialHint(table: Table, c: number): Warning | undefined {
  const { name, kind } = table.columns[c]!;
  if (kind !== 'integer' || !isSerial(table, c)) return undefined;
  const reason = `it looks like an identifier, with ${evidenceOf(table.shape[0], table.shape[0])}.`;
  return warningOf('LOOKS_LIKE_ID', reason, { column: name, remedies: settingAside(name) });
}

function oneColumnHint({ name, sample }: Category, { origin }: Table): Warning | undefined {
  if (origin?.delimiter === undefined || origin.names.length > 1) return undefined;
  const separator = SEPARATORS.find((mark) => shareOf(sample, (label) => label.includes(mark)) > 0.5);
  if (separator === undefined) return undefined;
  const widths = new Set(sample.map((label) => label.split(separator === ' ' ? / +/ : separator).length));
  const reason = `The table is read as one column, with cells such as ${shown(sample[0])}.`;
  const keeping = retyping(name, 'category', 'if it has only one');
  if (separator === origin.delimiter || widths.size > 1)
    return warningOf(
      'ONE_COLUMN',
      `${reason} Save it with bare commas between its cells if it has several.`,
      { remedies: [keeping] },
    );
  const value = { ' ': 'spaces', '\t': 'tab' }[separator] ?? separator;
  return warningOf('ONE_COLUMN', reason, {
    remedies: [{ option: 'delimiter', value, effect: 'if it has several' }, keeping],
  });
}

const mixesPercentages = (labels: readonly string[]): boolean =>
  labels.some(FITS.number) && labels.some((label) => formOf(label) === 'percentage');

function valuesHint({ name, labels, sample }: Category, isId = false): Warning | undefined {
  if (labels.length < LEAST_LABELS && !mixesPercentages(labels)) return undefined;
  const hint = (cause: string, ...remedies: Remedy[]): Warning =>
    warningOf(
      'NUMBERS_AS_TEXT',
      `it is ${isId ? 'kept out of the model as text' : 'read as a category'}, ${cause}.`,
      {
        column: name,
        remedies: [...remedies, retyping(name, 'category', 'to keep them as labels')],
      },
    );
  const withUnits = sample.filter((label) => WITH_UNIT.test(label));
  if (withUnits.length > sample.length / 4)
    return hint(`because of cells such as ${shown(withUnits[0])}. Write them as plain numbers in one unit`);
  for (const [kind, fits] of Object.entries(FITS)) {
    const others = sample.filter((label) => !fits(label));
    if (2 * others.length >= sample.length) continue;
    if (others.length === 0)
      return hint(
        `though its labels look like ${kind}s, such as ${shown(sample[0])}`,
        retyping(name, kind, 'to read them so'),
      );
    return hint(`though most of its labels are ${kind}s, because of cells such as ${shown(others[0])}`, {
      ...retyping(name, kind, 'to read such cells as missing'),
      and:
        others.length > 1
          ? { option: 'badCells', value: 'missing' }
          : { option: 'missing', value: others[0] },
    });
  }
  const dates = sample.filter((label) => LIKE_DATE.some((form) => form.test(label)));
  if (2 * dates.length <= sample.length) return undefined;
  return hint(`because of dates or times such as ${shown(dates[0])}. Write them as 2024-03-25 14:30`);
}

function spellingsHint({ name, labels }: Category): Warning | undefined {
  const byKey = new Map<string, string>();
  for (const label of labels) {
    const key = label
      .normalize('NFKC')
      .toLowerCase()
      .replace(/(?<=[^.])\.$/, '');
    const first = byKey.get(key);
    byKey.set(key, label);
    if (first === undefined) continue;
    const reason =
      `it has labels that differ only in their letters' case or width, or in a full stop, such as ${shown(first)} and ${shown(label)}. ` +
      'They count as different, so spell them alike.';
    return warningOf('SIMILAR_LABELS', reason, {
      column: name,
      remedies: [retyping(name, 'category', 'if they are meant to differ')],
    });
  }
  return undefined;
}

/** `idCells` is set for a column that is taken as an identifier. */
function hintOn(table: Table, c: number, idCells: number | undefined): Warning | undefined {
  const column = table.columns[c]!;
  if (column.kind !== 'category') return serialHint(table, c);
  const category = sampled(column);
  const asId = idCells === undefined ? undefined : identifierHint(category, idCells);
  // Digits that were too many for a number, or have zeros before them, more often name a row than measure it.
  if (asId && category.sample.every((label) => /^\d+$/.test(label))) return asId;
  return (
    oneColumnHint(category, table) ??
    valuesHint(category, asId !== undefined) ??
    asId ??
    spellingsHint(category)
  );
}

function hintOnTarget(target: Column): Warning | undefined {
  if (target.kind !== 'category') return undefined;
  const category = sampled(target);
  // Classes are often named by numbers alone.
  return (category.sample.every(FITS.number) ? undefined : valuesHint(category)) ?? spellingsHint(category);
}

/** Warns of each column that the options leave to a guess. `taken` are those that become identifiers. */
export function giveHints(
  table: Table,
  roles: Roles,
  taken: Map<string, number>,
  options: ColumnOptions,
): void {
  for (const [c, column] of table.columns.entries()) {
    if (!isGuessed(column, roles)) continue;
    const { name } = column;
    const hint = name === roles.target ? hintOnTarget(column) : hintOn(table, c, taken.get(name));
    if (hint) warn(options, hint);
  }
}
