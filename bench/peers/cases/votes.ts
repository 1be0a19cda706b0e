/** How well a forest's leaves tell classes apart. It needs only codes, so it judges any library alike. */
import type { Matrix } from '../../../src/index.js';

export interface Coded {
  codes: Matrix;
  /** Class numbers from 0. */
  labels: Matrix;
}

/** Each leaf votes with the shares of the classes among its training rows. Gives the share of wrong votes. */
export function voteError(training: Coded, test: Coded): number {
  const [trainingRows, trees] = training.codes.shape as [number, number];
  const labels = Array.from(training.labels.data as ArrayLike<number>);
  const classes = labels.reduce((most, label) => Math.max(most, label)) + 1;
  const votes = Array.from({ length: test.codes.shape[0]! }, () => new Float64Array(classes));
  for (let tree = 0; tree < trees; tree++) {
    const leaves = new Map<number | bigint, number[]>();
    for (let row = 0; row < trainingRows; row++) {
      const leaf = training.codes.data[row * trees + tree]!;
      if (!leaves.has(leaf)) leaves.set(leaf, new Array<number>(classes).fill(0));
      leaves.get(leaf)![labels[row]!]!++;
    }
    for (const [row, vote] of votes.entries()) {
      const counts = leaves.get(test.codes.data[row * trees + tree]!) ?? [];
      const total = counts.reduce((all, count) => all + count, 0);
      for (const [label, count] of counts.entries()) vote[label]! += count / total;
    }
  }
  const wrong = votes.filter(
    (vote, row) => vote.indexOf(Math.max(...vote)) !== Number(test.labels.data[row]),
  );
  return wrong.length / votes.length;
}
