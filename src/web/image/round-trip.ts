/** What the server makes of an image. */
import type { Client } from '../api.js';
import type { Choice } from '../controls.js';
import { rememberingLast } from '../live.js';
import type { Code, Model, Warning } from '../model.js';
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
  warnings: Warning[];
}

async function fillAndEncode(original: Pixels, client: Client) {
  const [whole] = original.includes(null)
    ? await client.fill<number>({ rows: [original] })
    : [original as number[]];
  return { whole: whole!, ...(await client.encode({ rows: [whole] })) };
}

export type Usual = Record<'mean' | 'median', number[]>;

/** A code with no tree left decodes to what is usual at each pixel. */
export async function usualOf({ trees }: Model, client: Client): Promise<Usual> {
  const pick = async (value: string) => (await client.decode<number>([Array(trees).fill(null)], value))[0]!;
  return { mean: await pick('mean'), median: await pick('median') };
}

export function roundTripper() {
  const encoded = rememberingLast(fillAndEncode);
  return async (client: Client, original: Pixels, { value, damage }: Choice): Promise<RoundTrip> => {
    const { whole, codeOf, warnings } = await encoded(original, client);
    const code = damage(codeOf(0));
    const decode = async (pick: string) => (await client.decode<number>([code], pick))[0]!;
    const picks = client.model.rotated ? [value] : [value, 'min', 'max'];
    const [picked, lows, highs] = await Promise.all(picks.map(decode));
    return { original, whole, code, box: lows && highs && { lows, highs }, picked: picked!, warnings };
  };
}
