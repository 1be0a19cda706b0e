/** Text in pieces, for the formats that are text. */
import { EforestError } from '../../errors.js';
import type { Source } from '../../runtime/source.js';
import { grouped, shown } from '../../wording.js';

const PIECE_BYTES = 2 ** 18;
const CHUNK_LENGTH = 2 ** 16;
/** Room for the widest row allowed, at 64 characters a cell. */
export const MAX_ROW_LENGTH = 2 ** 24;

export function countOf(character: string, text: string): number {
  let count = 0;
  for (let at = text.indexOf(character); at >= 0; at = text.indexOf(character, at + 1)) count++;
  return count;
}

export function checkRowLength(length: number, place: string, advice = ''): void {
  if (length <= MAX_ROW_LENGTH) return;
  throw new EforestError(
    'LIMIT',
    `${place}: a row may have at most ${grouped(MAX_ROW_LENGTH)} characters. ${advice}`.trim(),
  );
}

function decoderFor(encoding: string) {
  try {
    return new TextDecoder(encoding, { fatal: true });
  } catch {
    throw new EforestError(
      'BAD_OPTION',
      `Expected a name such as utf-8, windows-1252 or utf-16le for --encoding, but got ${shown(encoding)}.`,
    );
  }
}

/** Without its byte-order mark. */
export async function* textOf(source: Source, encoding = 'utf-8'): AsyncGenerator<string> {
  const decoder = decoderFor(encoding);
  let line = 1;
  const decode = (bytes?: Uint8Array): string => {
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      // Only to find the line. The piece may start inside a character.
      const [before] = new TextDecoder(encoding)
        .decode(bytes)
        .replace(/^\uFFFD+(?=[^\uFFFD])/, line > 1 ? '' : '$&')
        .split('\uFFFD', 1);
      throw new EforestError(
        'BAD_FORMAT',
        `Line ${grouped(line + countOf('\n', before!))} is not valid ${decoder.encoding}. ` +
          "Name the file's encoding with --encoding, such as windows-1252 or utf-16le.",
      );
    }
  };
  for await (const chunk of source.chunks) {
    for (let at = 0; at < chunk.length; at += PIECE_BYTES) {
      const text = decode(chunk.subarray(at, at + PIECE_BYTES));
      line += countOf('\n', text);
      yield text;
    }
  }
  decode();
}

/** Joins the texts of rows into chunks that are worth a write. */
export function* inChunks(rows: number, textOfRow: (row: number) => string): Generator<string> {
  let text = '';
  for (let row = 0; row < rows; row++) {
    text += textOfRow(row);
    if (text.length < CHUNK_LENGTH) continue;
    yield text;
    text = '';
  }
  if (text !== '') yield text;
}
