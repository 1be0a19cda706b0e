/** Texts as rows of tf-idf weights. */
import type { Matrix } from '../../../src/data/rows/matrix.js';
import { allocate } from '../../../src/runtime/memory.js';

const wordsOf = (text: string): string[] =>
  text
    .toLowerCase()
    .replaceAll('<br />', ' ')
    .match(/[\p{L}\p{N}]{2,}/gu) ?? [];

/** Learns the words that most of the texts use, and gives the function that weighs any texts by them. */
export function learnTfIdf(texts: readonly string[], most: number): (texts: readonly string[]) => Matrix {
  const uses = new Map<string, number>();
  for (const text of texts) {
    for (const word of new Set(wordsOf(text))) uses.set(word, (uses.get(word) ?? 0) + 1);
  }
  const kept = [...uses].sort((a, b) => b[1] - a[1]).slice(0, most);
  const columns = new Map(kept.map(([word], column) => [word, column]));
  const weights = kept.map(([, count]) => Math.log((1 + texts.length) / (1 + count)) + 1);

  return (given) => {
    const data = allocate('float32', given.length * kept.length);
    for (const [place, text] of given.entries()) {
      const row = data.subarray(place * kept.length, (place + 1) * kept.length);
      const used = wordsOf(text).flatMap((word) => columns.get(word) ?? []);
      for (const column of used) row[column]! += weights[column]!;
      const distinct = [...new Set(used)];
      const length = Math.hypot(...distinct.map((column) => row[column]!));
      for (const column of distinct) row[column]! /= length;
    }
    return { data, shape: [given.length, kept.length] };
  };
}
