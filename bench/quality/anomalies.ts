/** How well scores rank labelled anomalies, beside scikit-learn's IsolationForest on the same rows. */
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { mean, wilcoxonRankSum } from 'simple-statistics';
import { read, train, write } from '../../src/index.js';
import { withFolder } from '../data.js';
import { quiet } from '../jobs.js';
import { ROOT } from '../paths.js';
import { installedPython } from '../peers/peer.js';
import type { Section } from '../report/report.js';
import { target } from '../targets.js';
import { holdOut, readRows, type Setup, shuffled, tablesIn } from './splits.js';

const MOST_ROWS = 12_000;

type Labelled = { values: number[]; isAnomaly: boolean };
type Trial = { seen: Labelled[]; scored: Labelled[] };

const SETTINGS = {
  'normal rows': (rows: Labelled[], seed: number): Trial => {
    const { seen, unseen } = holdOut(rows, 0.5, seed);
    return { seen: seen.filter((row) => !row.isAnomaly), scored: unseen };
  },
  'all rows': (rows: Labelled[]): Trial => ({ seen: rows, scored: rows }),
};

const valuesOf = (rows: Labelled[]): number[][] => rows.map((row) => row.values);

/** The chance that an anomaly scores above a normal row. */
export function areaUnderRoc(scores: ArrayLike<number>, isAnomaly: readonly boolean[]): number {
  const [odd, normal] = [true, false].map((kind) =>
    Array.from(scores).filter((_, row) => isAnomaly[row] === kind),
  ) as [number[], number[]];
  return (wilcoxonRankSum(odd, normal) - (odd.length * (odd.length + 1)) / 2) / (odd.length * normal.length);
}

/** Our mean area, and the peer's. */
function compare(trials: Trial[]): Promise<[number, number]> {
  return withFolder(async (folder) => {
    for (const [split, { seen, scored }] of trials.entries()) {
      await write(join(folder, `seen-${split}.npy`), valuesOf(seen));
      await write(join(folder, `scored-${split}.npy`), valuesOf(scored));
    }
    await promisify(execFile)(installedPython('sklearn'), [
      join(ROOT, 'bench/quality/isolation.py'),
      folder,
      `${trials.length}`,
    ]);
    const [ours, theirs]: [number[], number[]] = [[], []];
    for (const [split, { seen, scored }] of trials.entries()) {
      const isAnomaly = scored.map((row) => row.isAnomaly);
      // Scores do not depend on the number of trees in the code.
      const forest = await train(valuesOf(seen), { seed: split, trees: 1, ...quiet });
      ours.push(areaUnderRoc((await forest.score(valuesOf(scored), quiet)).scores, isAnomaly));
      theirs.push(
        areaUnderRoc((await read(join(folder, `scores-${split}.npy`))).data as Float64Array, isAnomaly),
      );
    }
    return [mean(ours), mean(theirs)];
  });
}

export async function rankAnomalies({ folder, splits }: Setup): Promise<Section> {
  const lines: { name: string; areas: number[] }[] = [];
  for (const { name, path } of await tablesIn(join(folder, 'anomaly'))) {
    const rows = (await readRows(path)).map(({ label, ...cells }) => ({
      values: Object.values(cells) as number[],
      isAnomaly: label === 1,
    }));
    const areas: number[] = [];
    for (const split of Object.values(SETTINGS)) {
      const trials = Array.from({ length: splits }, (_, seed) =>
        split(shuffled(rows, seed).slice(0, MOST_ROWS), seed + splits),
      );
      areas.push(...(await compare(trials)));
    }
    lines.push({ name, areas });
  }
  const means = lines[0]!.areas.map((_, i) => mean(lines.map(({ areas }) => areas[i]!)));
  const titles = Object.keys(SETTINGS).flatMap((setting) =>
    ['eforest', 'IsolationForest'].map((side) => `${side}, ${setting}`),
  );
  return {
    title: 'Ranking anomalies',
    notes: [
      `Means over ${splits} splits of at most 12,000 rows. "Normal rows" trains on the normal rows of one half and ` +
        'scores the other half. "All rows" scores the training rows themselves. Both sides use their defaults.',
    ],
    tables: [
      {
        title: 'ROC AUC',
        columns: [{ title: 'table' }, ...titles.map((title) => ({ title }))],
        rows: [...lines, { name: 'mean', areas: means }].map(({ name, areas }) => [
          name,
          ...areas.map((value) => ({ value })),
        ]),
      },
    ],
    targets: [
      target('aucOnNormal', 'ROC AUC above IsolationForest, trained on normal rows', {
        value: means[0]! - means[1]!,
      }),
      target('aucOnAll', 'ROC AUC above IsolationForest, trained on all rows', {
        value: means[2]! - means[3]!,
      }),
    ],
  };
}
