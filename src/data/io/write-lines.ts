/** Writes sheets in a format whose rows are lines of text. */
import type { Range } from '../../pool/ranges.js';
import type { Chunks, Format } from '../formats/format.js';
import { formatNamed } from '../formats/index.js';
import { type PortableSheet, portableOf, stretchOf } from '../formats/portable.js';
import type { Sheet } from '../formats/sheet.js';
import { PendingRows } from '../rows/pending.js';
import { type FileWork, isInline } from '../rows/work.js';
import { defineTextTask, runTextTask, textInTurn } from './text-job.js';

/** A cell that has yet to be made takes about as long as this many that only have to be formatted. */
const PENDING_WEIGHT = 3;

function joinLines({ begin, end }: Range, lineOf: (row: number) => string): string {
  return Array.from({ length: end - begin }, (_, i) => lineOf(begin + i)).join('');
}

const formatRows = defineTextTask(
  import.meta.url,
  'formatRows',
  async (job: { format: string; sheet: PortableSheet; isFirst: boolean }, rows, ids) => {
    const stretch = await stretchOf(job.sheet, rows, ids);
    const lineOf = formatNamed(job.format).lineWriter!.lines(stretch, job.isFirst && rows.begin === 0);
    return joinLines({ begin: 0, end: stretch.rows }, lineOf);
  },
);

export async function* writeLines(format: Format, sheets: AsyncIterable<Sheet>, work: FileWork): Chunks {
  const { opening, lines, closing } = format.lineWriter!;
  let written = 0;
  for await (const sheet of sheets) {
    const { rows, fields, source } = sheet;
    const [width, isFirst] = [fields.length, written === 0];
    if (isFirst && opening) yield opening(sheet);
    written += rows;
    const fileCells = written * width * (source?.rows instanceof PendingRows ? PENDING_WEIGHT : 1);
    if (source === undefined || isInline(work, fileCells)) {
      const lineOf = lines(sheet, isFirst);
      yield* textInTurn(rows, width, (stretch) => joinLines(stretch, lineOf));
    } else {
      const job = { format: format.name, sheet: portableOf(sheet), isFirst };
      yield* runTextTask(formatRows, job, { rows, width, ids: source.rows.ids, fileCells }, work);
    }
  }
  if (closing) yield closing(written);
}
