/** A form that gives pasted rows a header of the model's names, and empty cells for the columns that they lack. */
import { button, type Child, element, group, hint } from '../dom.js';
import type { Column, Model, Range, TableSchema } from '../model.js';
import { csvText, delimiterOf, linesOf } from './pasted.js';

type Edit = (change: (text: string) => string) => void;

const MOST_COLUMNS = 100;
const SAMPLE_LINES = 20;

const lettersOf = (name: string): string => name.toLowerCase().replace(/[^\p{L}\d]/gu, '');

const fits = ({ labels }: Column, range: Range | undefined, cell: string): boolean =>
  labels?.includes(cell) ??
  (Number(range?.lowest) <= Number(cell || Number.NaN) && Number(cell) <= Number(range?.highest));

/** By its name, or else the free column whose training values hold most of its cells. */
function guessNames({ ranges }: Model, { columns }: TableSchema, lines: string[][]): string[] {
  const free = new Set(columns.keys());
  return lines[0]!.map((first, place) => {
    const merit = (c: number): number =>
      lettersOf(first) === lettersOf(columns[c]!.name)
        ? lines.length + 1
        : lines.filter((cells) => fits(columns[c]!, ranges?.[c], cells[place] ?? '')).length;
    const [best] = [...free].filter((c) => merit(c) > 0).sort((a, b) => merit(b) - merit(a));
    return best !== undefined && free.delete(best) ? columns[best]!.name : '';
  });
}

function withNames(
  text: string,
  delimiter: string,
  { columns }: TableSchema,
  names: string[],
  hasHeader: boolean,
) {
  const rows = linesOf(text, delimiter, Number.POSITIVE_INFINITY).map(({ cells }) => cells);
  const old = hasHeader ? rows.shift()! : [];
  const lacking = columns.map(({ name }) => name).filter((name) => !names.includes(name));
  const header = [...names.map((name, place) => name || old[place] || `unnamed ${place + 1}`), ...lacking];
  return [header, ...rows.map((cells) => [...cells, ...lacking.map(() => '')])]
    .map((cells) => `${cells.map(csvText).join(delimiter === ' ' ? ',' : delimiter)}\n`)
    .join('');
}

/** Nothing for a matrix, which has no names, or for text that is no table. */
export function columnNamer(model: Model, head: string, hasHeader: boolean, edit: Edit): Child {
  const { schema } = model;
  const delimiter = delimiterOf(head);
  const lines = linesOf(head, delimiter, SAMPLE_LINES).map(({ cells }) => cells);
  const width = lines[0]?.length ?? 0;
  if (schema.kind !== 'table' || width < 2 || Math.max(width, model.columns) > MOST_COLUMNS) return false;

  const known = [...schema.ids, ...schema.columns.map(({ name }) => name)];
  const lists = guessNames(model, schema, lines).map((guess) =>
    element(
      'select',
      {},
      ...['', ...known].map((value) =>
        element('option', { value, selected: value === guess }, value || '(left out)'),
      ),
    ),
  );
  const isHeader = element('input', { type: 'checkbox', checked: hasHeader });
  const apply = (): void => {
    const names = lists.map(({ value }) => value);
    edit((text) => withNames(text, delimiter, schema, names, isHeader.checked));
  };
  return element(
    'details',
    {},
    element('summary', {}, 'Name the columns'),
    hint('The names below are guesses. Any column that your rows lack is added, with empty cells.'),
    group(
      'names',
      ...lists.map((list, place) =>
        element('label', {}, element('code', {}, lines[0]![place] || '(empty)'), list),
      ),
    ),
    group(
      'bar',
      element('label', {}, isHeader, 'They replace the first line'),
      button('Use these names', apply),
    ),
  );
}
