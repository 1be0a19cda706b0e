/** CSV and TSV, as people and programs save them. */
import { EforestError } from '../../../errors.js';
import { counted, shown } from '../../../wording.js';
import { writeCells } from '../../bytes/json-numbers.js';
import { ByteWriter } from '../../bytes/writer.js';
import { cellAt, DIGITS, NUMBER, OTHER, TIME, type Vector, vectorOf } from '../../cells/block.js';
import { formOf } from '../../cells/forms.js';
import { plainCell } from '../../cells/readers.js';
import { checkShape, isList, widthOf } from '../../rows/matrix.js';
import { listColumns } from '../../rows/table.js';
import type { Encoded, Format } from '../format.js';
import { jsonOf, type Layout, type Sheet, timeTextOf } from '../sheet.js';
import { LINE_FEED } from '../text.js';
import { parseDelimited } from './parse.js';
import { splitDelimited } from './read.js';

/** A spreadsheet runs a cell that starts so. An apostrophe before it keeps it text. */
const FORMULA = /^'*[=+\-@\t\r]/;
/** These can run nothing: a telephone number, and dashes for no value. */
const HARMLESS = /^(?:\+\d[\d ()./-]*|-+ *)$/;

const isFormula = (text: string): boolean =>
  FORMULA.test(text) &&
  !HARMLESS.test(text) &&
  !(/^[-+]/.test(text) && ['number', 'percentage'].includes(formOf(text.trim())));

/** Every delimiter is quoted, or a short file could seem to be split by another than its own. */
const NEEDS_QUOTES = /[,;|\t"\r\n\uFEFF]|^ | $/;

function textOf(cell: unknown): string {
  const plain = plainCell(cell) === undefined ? jsonOf(cell) : plainCell(cell);
  if (typeof plain !== 'string') return `${plain ?? ''}`;
  const text = isFormula(plain) ? `'${plain}` : plain;
  return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** Between two files of one delimiter a cell keeps its quotes and spaces, and gains only a guard that it lacks. */
function textAsWritten({ others, written }: Vector, place: number, delimiter: string): string {
  const text = others[place];
  if (typeof text !== 'string') return textOf(text);
  // A cell that was filled in has no quotes of its own.
  const own = written?.[place] ?? (text.includes(delimiter) || /^"|[\r\n]/.test(text) ? textOf(text) : text);
  return isFormula(text) && !/^\s*"?'/.test(own) ? textOf(text) : own;
}

/** A list of numbers takes a column for each item. */
function spreadOut(vector: Vector, name: string, length: number): Vector[] {
  const lists = Array.from(vector.forms, (_, row) => {
    const cell = cellAt(vector, row);
    if (cell === null || (isList(cell) && cell.length === length)) return cell;
    throw new EforestError(
      'BAD_VALUE',
      `expected a list of ${counted(length, 'cell')}, but got ${shown(cell)}.`,
      { row, column: name },
    );
  });
  return Array.from({ length: checkShape([1, length])[1]! }, (_, item) =>
    vectorOf(lists.length, (row) => lists[row]?.[item]),
  );
}

function encode(
  sheet: Sheet,
  { spreads, delimiter: first }: Layout,
  isFirst: boolean,
  usual: string,
): Encoded {
  const { names, rows, bare, header = names } = sheet;
  // A file that is given back keeps its semicolons, which go with its decimal commas.
  const delimiter = usual === ',' && (first === ';' || first === '|') ? first : usual;
  const vectors = sheet.vectors.flatMap((vector, c) =>
    spreads[c] ? spreadOut(vector, names[c]!, spreads[c]) : [vector],
  );
  const [width, separator] = [bare ? widthOf(bare) : vectors.length, delimiter.charCodeAt(0)];
  const out = new ByteWriter(6 * width * (rows + 2));
  if (isFirst && header?.length) {
    const all = header.flatMap((name, c) =>
      spreads[c] ? listColumns(name, spreads[c], 'number').map((item) => item.name) : [name],
    );
    out.text(`${all.map(textOf).join(delimiter) || '""'}\n`);
  }
  const texts = vectors.map((): string[] => []);
  const writeCell = (c: number, row: number): void => {
    const vector = vectors[c]!;
    const form = vector.forms[row]!;
    const value = vector.values[row]!;
    if (form === NUMBER) {
      if (!Number.isNaN(value)) out.number(value);
      if (vector.isPercent) out.text('%');
    } else if (form === OTHER) {
      texts[c]![value] ??=
        sheet.delimiter === delimiter
          ? textAsWritten(vector, value, delimiter)
          : textOf(vector.others[value]);
      out.text(texts[c]![value]);
    } else if (form === TIME) {
      out.text(timeTextOf(vector, value));
    } else if (form >= DIGITS) {
      if (vector.mark === delimiter) out.text(textOf(cellAt(vector, row)));
      else out.fixed(value, form - DIGITS, vector.mark?.charCodeAt(0));
    }
  };
  for (let row = 0; row < rows; row++) {
    const start = out.length;
    if (bare) writeCells(out, bare.data, { begin: row * width, end: (row + 1) * width }, separator, '');
    for (let c = 0; c < vectors.length; c++) {
      if (c > 0) out.byte(separator);
      writeCell(c, row);
    }
    // A row of missing cells must not look like an empty row.
    if (out.length - start < width) {
      out.length = start;
      out.text(`""${delimiter.repeat(width - 1)}`);
    }
    out.byte(LINE_FEED);
  }
  return { bytes: out.bytes };
}

const delimited = (name: string, pattern: RegExp, delimiter: string): Format => ({
  name,
  pattern,
  split: (source, options) => splitDelimited(source, options, delimiter),
  parse: parseDelimited,
  tableWriter: {
    family: 'delimited',
    encode: (sheet, layout, isFirst) => encode(sheet, layout, isFirst, delimiter),
  },
});

// The UCI repository names its tables .data and .test.
export const csv = delimited('csv', /\.(?:csv|txt|data|test)$/, ',');
export const tsv = delimited('tsv', /\.(?:tsv|tab)$/, '\t');
