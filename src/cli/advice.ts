/** What may disappoint about a model that was just trained, and the flags that help. */

import type { Info } from '../forest/info.js';
import { counted, grouped } from '../wording.js';

/** With fewer cuts than this, most sides of a box stay open. */
const LEAST_CUTS_PER_COLUMN = 2;

export function* adviceOn(info: Info): Generator<string> {
  const { codeBytes, rowBytes, columns, leaves, refined, training } = info;
  // The user chose the code's size, and needs no advice on it.
  if (training.method === 'compact') return;
  if (codeBytes > rowBytes) {
    yield `The code, at ${counted(codeBytes, 'byte')}, is larger than the row, at ${grouped(rowBytes)}. To compress, use --bytes N.`;
  }
  const cuts = Math.round(leaves.reduce((sum, count) => sum + Math.log2(count), 0));
  if (!refined && cuts < LEAST_CUTS_PER_COLUMN * columns) {
    yield `A code holds about ${counted(cuts, 'cut')} for ${counted(columns, 'column')}, so rows will decode roughly. For sharper ones, use --bytes N, --refine or more --trees.`;
  }
}
