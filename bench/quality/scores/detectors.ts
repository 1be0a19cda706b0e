/** How well eforest and its peers rank the odd rows of a trial. */
import { mean, wilcoxonRankSum } from 'simple-statistics';
import { type Column, type Scores, train } from '../../../src/index.js';
import { quiet } from '../../jobs.js';
import type { Section } from '../../report/report.js';
import { coded, labelFlags, numbersOf, runPython } from '../python.js';
import { holdOut, type Row, type Setup } from '../splits.js';

export type Labelled = { row: Row; isOdd: boolean };
export type Trial = { seen: Labelled[]; scored: Labelled[] };

export const SETTINGS = {
  'trained on normal rows': (rows: Labelled[], seed: number): Trial => {
    const { seen, unseen } = holdOut(rows, 0.5, seed);
    return { seen: seen.filter(({ isOdd }) => !isOdd), scored: unseen };
  },
  'trained on all rows': (rows: Labelled[]): Trial => ({ seen: rows, scored: rows }),
};

const PEERS = ['IsolationForest', 'the same, 200 trees of 1,024 rows', '5 nearest neighbours'];
/** At least as many as eforest's isolating trees have. */
const BUDGET = [200, 1024];

export const rowsOf = (rows: Labelled[]): Row[] => rows.map(({ row }) => row);

/** The chance that an odd row scores above a normal one. */
export function areaUnderRoc(scores: readonly number[], rows: readonly Labelled[]): number {
  const [odd, normal] = [true, false].map((kind) => scores.filter((_, at) => rows[at]!.isOdd === kind)) as [
    number[],
    number[],
  ];
  return (wilcoxonRankSum(odd, normal) - (odd.length * (odd.length + 1)) / 2) / (odd.length * normal.length);
}

/** Scores do not depend on the number of trees in the code. */
export const scoresOf = async ({ seen, scored }: Trial, seed: number, grow = train): Promise<Scores> =>
  (await grow(rowsOf(seen), { seed, trees: 1, ...quiet })).score(rowsOf(scored), quiet);

/** Mean areas over the trials: eforest's, each peer's, and last that of an earlier release, if one is given. */
export async function compare(
  trials: Trial[],
  columns: readonly Column[],
  { earlier }: Setup,
): Promise<number[]> {
  const inputs = trials.flatMap(({ seen, scored }, split) => [
    [`seen-${split}`, coded(rowsOf(seen), columns)],
    [`scored-${split}`, coded(rowsOf(scored), columns)],
  ]);
  const peers = await runPython('sklearn', 'scores/detectors.py', {
    ...Object.fromEntries(inputs),
    labels: labelFlags(columns),
    budget: BUDGET,
  });
  const areas: number[][] = [];
  for (const [split, trial] of trials.entries()) {
    const [theirs, count] = [numbersOf(peers[`scores-${split}`]), trial.scored.length];
    const sides = [
      (await scoresOf(trial, split)).scores,
      ...PEERS.map((_, peer) => theirs.slice(peer * count, (peer + 1) * count)),
      ...(earlier ? [(await scoresOf(trial, split, earlier.train)).scores] : []),
    ];
    areas.push(sides.map((scores) => areaUnderRoc(scores, trial.scored)));
  }
  return meansOf(areas);
}

export const meansOf = (lines: number[][]): number[] =>
  lines[0]!.map((_, side) => mean(lines.map((line) => line[side]!)));

export function tableOf(
  title: string,
  lines: Map<string, number[]>,
  { earlier }: Setup,
): NonNullable<Section['tables']>[number] {
  const all: [string, number[]][] = [...lines, ['mean', meansOf([...lines.values()])]];
  return {
    title: `ROC AUC, ${title}`,
    columns: ['table', 'eforest', ...PEERS, ...(earlier ? [earlier.name] : [])].map((name) => ({
      title: name,
    })),
    rows: all.map(([name, areas]) => [name, ...areas.map((value) => ({ value }))]),
  };
}
