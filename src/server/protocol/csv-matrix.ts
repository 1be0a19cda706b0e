/** A plain matrix in CSV, which needs none of the guessing that a file does. */
import { isDigit, NumberScanner } from '../../data/bytes/scanner.js';
import type { ReadOptions } from '../../data/io/read.js';
import type { Matrix } from '../../data/rows/matrix.js';
import { isFloat } from '../../runtime/dtype.js';
import { cellsFor, type Room } from './room.js';

const [COMMA, RETURN, NEWLINE] = [0x2c, 0x0d, 0x0a];

/** The reader of files weighs these as a header: pandas' 0, 1, 2, and years. */
function mayBeNames(line: Float64Array): boolean {
  const known = line.filter((value) => !Number.isNaN(value));
  return known.every((value, c) => value === c) || known.every((value) => value >= 1800 && value <= 2100);
}

/** Filling keeps each column's spelling. Only whole numbers, with nothing around them, have none to lose. */
const lacksSpelling = (body: Buffer, { schema }: ReadOptions): boolean =>
  schema?.kind === 'matrix' && !isFloat(schema.dtype) && !/[^\d,\r\n]/.test(body.toString('latin1'));

/**
 * Takes lines of `width` numbers with commas between, and with holes if they are to be filled.
 * Gives undefined for all else, which the reader of files takes or refuses.
 */
export function scanCsvMatrix(
  body: Buffer,
  width: number,
  options: ReadOptions,
  room: Room,
): Matrix | undefined {
  const takesHoles = options.keepsAll;
  if (takesHoles && !lacksSpelling(body, options)) return undefined;
  const [scanner, cells] = [new NumberScanner(body), cellsFor(body, room, takesHoles ? 1 : 2)];
  let count = 0;
  for (let at = 0; at < body.length; ) {
    const [end, start] = [count + width, at];
    do {
      count = scanner.scanWholes(at, COMMA, cells, count);
      const isHole = takesHoles && !isDigit(body[scanner.end]!);
      const value = scanner.scan(scanner.end);
      if (!isHole && !(Math.abs(value) < 2 ** 53)) return undefined;
      cells[count++] = value;
      at = scanner.end + 1;
    } while (body[at - 1] === COMMA);
    const isBlank = at - start <= width;
    if (body[at - 1] === RETURN) at++;
    if (count !== end || isBlank || (at <= body.length && body[at - 1] !== NEWLINE)) return undefined;
  }
  if (count === 0 || mayBeNames(cells.subarray(0, width))) return undefined;
  return { data: cells.subarray(0, count), shape: [count / width, width] };
}
