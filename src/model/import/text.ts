/** A forest's file as lines or as JSON. */
import { constants } from 'node:buffer';
import { EforestError } from '../../errors.js';
import { withoutBareWords } from '../../runtime/json.js';
import { inBytes } from '../../wording.js';
import { badForest } from './fields.js';

export type Chunks = AsyncIterable<Uint8Array>;

/** Leaves room for `parseJson` to lengthen the text. */
export const MAX_TEXT_LENGTH = Math.floor(constants.MAX_STRING_LENGTH * 0.95);

/** Without a byte-order mark or line ends. */
export async function* linesOf(chunks: Chunks): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let line = '';
  for await (const chunk of chunks) {
    const [rest, ...starts] = decoder.decode(chunk, { stream: true }).split('\n');
    line += rest;
    if (line.length > MAX_TEXT_LENGTH) {
      throw new EforestError(
        'LIMIT',
        `A line may have at most ${inBytes(MAX_TEXT_LENGTH)}. Grow smaller trees.`,
      );
    }
    for (const start of starts) {
      yield line.endsWith('\r') ? line.slice(0, -1) : line;
      line = start;
    }
  }
  if (line !== '') yield line.endsWith('\r') ? line.slice(0, -1) : line;
}

/** Also takes the bare NaN, as null, and Infinity that XGBoost and Python write. */
export function parseJson(text: string, what: string): unknown {
  try {
    return JSON.parse(withoutBareWords(text));
  } catch {
    throw badForest(
      `The file is cut off or damaged: ${what} is not valid JSON. Copy or save the model again.`,
    );
  }
}
