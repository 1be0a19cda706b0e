/** Codes as the server's encode gives them and the page saves them: one JSON object, `{fingerprint, codes, ids}`. */
import { EforestError, messageOf } from '../../errors.js';
import { checkJson } from '../../runtime/parse-limits.js';
import { grouped, shown } from '../../wording.js';
import { type RawRows, rawOfItems } from '../cells/raw.js';
import { treeName } from '../infer/matrix-schemas.js';
import type { Block } from './text.js';

/** Identifiers follow the codes, so it is read whole. This is what a request to decode may hold by default. */
const MOST_CHARACTERS = 2 ** 26;

export const opensReply = (text: string): boolean => /^\s*\{\s*"(?:fingerprint|codes)"\s*:/.test(text);

async function parseWhole(opening: string, rest: AsyncIterable<Block>): Promise<Record<string, unknown>> {
  let text = opening;
  for await (const { bytes } of rest) {
    text += bytes.toString();
    if (text.length <= MOST_CHARACTERS) continue;
    throw new EforestError(
      'LIMIT',
      `A reply of encode may have at most ${grouped(MOST_CHARACTERS)} characters. Ask the server for npy or CSV.`,
    );
  }
  checkJson(text);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new EforestError('BAD_FORMAT', `It is not valid JSON: ${messageOf(error).slice(0, 200)}.`);
  }
}

export async function readReply(
  opening: string,
  rest: AsyncIterable<Block>,
  own: string | undefined,
): Promise<RawRows> {
  const { fingerprint = own, codes, ids } = await parseWhole(opening, rest);
  if (own !== undefined && fingerprint !== own) {
    throw new EforestError(
      'WRONG_MODEL',
      `Its codes are of the model with fingerprint ${shown(fingerprint)}, but this one has "${own}".`,
    );
  }
  const idColumns = Object.entries(ids ?? {});
  const hasEveryRow = (list: unknown) => Array.isArray(list) && list.length === (codes as unknown[]).length;
  if (
    !Array.isArray(codes) ||
    !codes.every(Array.isArray) ||
    !idColumns.every(([, list]) => hasEveryRow(list))
  ) {
    throw new EforestError(
      'BAD_FORMAT',
      'Expected {"codes": [[...], ...]}, and one of each identifier for each code.',
    );
  }
  if (idColumns.length === 0 || codes.length === 0) return rawOfItems(codes);
  const idsOf = (row: number) => idColumns.map(([, list]) => (list as unknown[])[row]);
  const names = [...idColumns.map(([name]) => name), ...codes[0]!.map((_, tree) => treeName(tree))];
  return { ...rawOfItems(codes.map((code, row) => [...idsOf(row), ...code])), names };
}
