/** What converting a file's rows turns up, to be reported once at its end. */

import { type WarningCode, warningOf } from '../../errors.js';
import type { Place, Remedy } from '../../problems.js';
import { counted } from '../../wording.js';
import type { Block } from '../cells/block.js';
import { type ColumnOptions, retyping, shownNames, warn } from '../cells/options.js';
import type { TableSchema } from '../rows/schema.js';
import { lackOf } from './match.js';

/** Cells of one column that were read, but perhaps not as they were meant. */
export interface Doubt {
  code: keyof typeof DOUBTS;
  count: number;
  /** The first of them: its text, the same as messages show it, and where it is. */
  text: string;
  example: string;
  place: Place;
}

type Wording = (doubt: { count: number; example: string }) => string;

const DOUBTS = {
  BAD_CELLS: ({ count, example }) =>
    `read ${counted(count, 'bad cell')} as missing, starting here with ${example}.`,
  PLACEHOLDERS: ({ count, example }) =>
    `read ${counted(count, 'placeholder')} as missing, starting here with ${example}.`,
  SENTINEL: ({ count, example }) =>
    `took ${example} for a mark of missing values in ${counted(count, 'cell')}, starting here, since it lies far from the others.`,
  GUESSED_CENTURY: ({ count, example }) =>
    `the century was guessed, and ${counted(count, 'date lies', 'dates lie')} in the future, starting here with ${example}. ` +
    'Years of two digits are read as 1969 to 2068. Write all four digits.',
} satisfies Partial<Record<WarningCode, Wording>>;

/** Plain data, which a worker can send. */
export interface FileNotes {
  /** The schema's columns that no record had, and while there are some, the last records' own. */
  absent: number[];
  names: Block['names'];
  extra: string[];
  /** By code and column. */
  doubts: Map<string, Doubt>;
}

/** Rows of a stream can differ in their extra fields without end. */
const MOST_EXTRA_NAMES = 1000;
const MOST_IDS_OFFERED = 3;

/** Changes `notes`, which are of earlier rows, and gives them back. */
export function mergeNotes(
  notes: FileNotes | undefined,
  later: FileNotes | undefined,
): FileNotes | undefined {
  if (notes === undefined || later === undefined) return notes ?? later;
  const stillAbsent = new Set(later.absent);
  notes.absent = notes.absent.filter((c) => stillAbsent.has(c));
  notes.extra = [...new Set([...notes.extra, ...later.extra])].slice(0, MOST_EXTRA_NAMES);
  for (const [key, doubt] of later.doubts) {
    const before = notes.doubts.get(key);
    notes.doubts.set(key, before ? { ...before, count: before.count + doubt.count } : doubt);
  }
  notes.names = later.names;
  return notes;
}

export function reportNotes(
  notes: FileNotes | undefined,
  schema: TableSchema,
  options: ColumnOptions,
  takesMissing = true,
): void {
  if (notes === undefined) return;
  const { absent, names, doubts } = notes;
  if (absent.length > 0) throw lackOf(schema, absent, { names, sparse: true });
  const extra = notes.extra.slice(0, MOST_EXTRA_NAMES);
  if (extra.length > 0) {
    const reason = `Left out ${counted(extra.length, 'column')} that the model does not have: ${shownNames(extra)}.`;
    const remedies = extra
      .slice(0, MOST_IDS_OFFERED)
      .map((value) => ({ option: 'id', value, effect: 'to carry it along' }));
    warn(options, warningOf('EXTRA_COLUMNS', reason, { remedies }));
  }
  for (const doubt of doubts.values()) {
    const { code, text, place } = doubt;
    const remedies: Remedy[] = [];
    if ((code === 'PLACEHOLDERS' || code === 'SENTINEL') && takesMissing)
      remedies.push({ option: 'missing', value: text, effect: 'to say that this is meant' });
    if (code === 'SENTINEL')
      remedies.push(retyping(place.column as string, 'number', 'if it is a true value'));
    warn(options, warningOf(code, DOUBTS[code](doubt), { ...place, remedies }));
  }
}
