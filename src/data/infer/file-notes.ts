/** What converting a file's rows turns up, to be reported once at its end. */
import { counted, shown } from '../../wording.js';
import { type ColumnOptions, shownNames, warn } from '../cells/options.js';
import type { RawRows } from '../cells/raw.js';
import type { TableSchema } from '../rows/schema.js';
import { lackOf } from './match.js';

/** Plain data, which a worker can send. */
export interface FileNotes {
  /** The schema's columns that no record had. */
  absent: number[];
  extra: string[];
  /** By column. */
  bad: Map<number, { count: number; example: string }>;
  /** Of the last rows, if there were any. They keep their names only while a column is absent. */
  latest: (Pick<RawRows, 'names' | 'sparse' | 'delimiter'> & { totalRow: string | undefined }) | undefined;
}

/** Rows of a stream can differ in their extra fields without end. */
const MOST_EXTRA_NAMES = 1000;

/** Changes `notes`, which are of earlier rows, and gives them back. */
export function mergeNotes(
  notes: FileNotes | undefined,
  later: FileNotes | undefined,
): FileNotes | undefined {
  if (notes === undefined || later === undefined) return notes ?? later;
  const stillAbsent = new Set(later.absent);
  notes.absent = notes.absent.filter((c) => stillAbsent.has(c));
  notes.extra = [...new Set([...notes.extra, ...later.extra])].slice(0, MOST_EXTRA_NAMES);
  for (const [c, { count, example }] of later.bad) {
    const before = notes.bad.get(c);
    notes.bad.set(c, { count: count + (before?.count ?? 0), example: before?.example ?? example });
  }
  notes.latest = later.latest ?? notes.latest;
  return notes;
}

export function reportNotes(
  notes: FileNotes | undefined,
  { columns }: TableSchema,
  options: ColumnOptions,
): void {
  if (notes === undefined) return;
  const { absent, bad, latest } = notes;
  if (absent.length > 0)
    throw lackOf(
      absent.map((c) => columns[c]!.name),
      latest ?? {},
    );
  const extra = notes.extra.slice(0, MOST_EXTRA_NAMES);
  if (extra.length > 0) {
    const message = `Left out ${counted(extra.length, 'column')} that the model does not have: ${shownNames(extra)}.`;
    warn(options, { code: 'EXTRA_COLUMNS', message });
  }
  for (const [c, { count, example }] of bad) {
    const message = `Column ${shown(columns[c]!.name)}: read ${counted(count, 'bad cell')} as missing, such as ${example}.`;
    warn(options, { code: 'BAD_CELLS', message });
  }
  if (latest?.totalRow) warn(options, { code: 'TOTAL_ROW', message: latest.totalRow });
}
