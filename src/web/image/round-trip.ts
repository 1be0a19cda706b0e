/** What the server makes of an image. */
import type { Client } from '../api.js';
import type { Choice } from '../controls.js';
import { rememberingLast } from '../live.js';
import type { Code, Warning } from '../model.js';
import type { Pixels } from './frame.js';

export interface Box {
  lows: number[];
  highs: number[];
}

export interface RoundTrip {
  original: Pixels;
  /** The original with its holes filled, which is what was encoded. */
  whole: number[];
  code: Code;
  /** A rotated model has none. */
  box: Box | undefined;
  picked: number[];
  /** The mean training image, which is what a code with no tree left decodes to. */
  average: number[];
  warnings: Warning[];
}

async function fillAndEncode(original: Pixels, client: Client) {
  const [whole] = original.includes(null)
    ? await client.fill<number>({ rows: [original] })
    : [original as number[]];
  return { whole: whole!, ...(await client.encode({ rows: [whole] })) };
}

export function roundTripper() {
  const encoded = rememberingLast(fillAndEncode);
  let average: number[] | undefined;
  return async (client: Client, original: Pixels, { value, damage }: Choice): Promise<RoundTrip> => {
    const decode = async (code: Code, pick: string) => (await client.decode<number>([code], pick))[0]!;
    const { whole, codeOf, warnings } = await encoded(original, client);
    const code = damage(codeOf(0));
    average ??= await decode(Array(code.length).fill(null), 'mean');
    const picks = client.model.rotated ? [value] : [value, 'min', 'max'];
    const [picked, lows, highs] = await Promise.all(picks.map((pick) => decode(code, pick)));
    return {
      original,
      whole,
      code,
      box: lows && highs && { lows, highs },
      picked: picked!,
      average,
      warnings,
    };
  };
}
