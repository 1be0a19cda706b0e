/** How well scores rank the labelled anomalies of public tables. */
import { join } from 'node:path';
import type { Section } from '../../report/report.js';
import { target } from '../../targets.js';
import { readTable, type Setup, shuffled, tablesIn } from '../splits.js';
import { compare, type Labelled, meansOf, SETTINGS, type Trial, tableOf } from './detectors.js';

const MOST_ROWS = 6000;

export async function* anomalyTrials(
  { folder, splits }: Setup,
  split: (rows: Labelled[], seed: number) => Trial,
) {
  for (const { name, path } of await tablesIn(join(folder, 'anomaly'), join(folder, 'anomaly-more'))) {
    const table = await readTable(path);
    const rows = table.records().map(({ label, ...row }) => ({ row, isOdd: label === 1 }));
    const trials = Array.from({ length: splits }, (_, seed) =>
      split(shuffled(rows, seed).slice(0, MOST_ROWS), seed + splits),
    );
    const isRanked = ({ scored }: Trial): boolean => scored.some(({ isOdd }) => isOdd);
    yield { name, columns: table.columns.slice(0, -1), trials: trials.filter(isRanked) };
  }
}

export async function rankAnomalies(setup: Setup): Promise<Section> {
  const [tables, means] = [[], []] as [ReturnType<typeof tableOf>[], number[][]];
  for (const [setting, split] of Object.entries(SETTINGS)) {
    const lines = new Map<string, number[]>();
    for await (const { name, columns, trials } of anomalyTrials(setup, split))
      lines.set(name, await compare(trials, columns, setup));
    tables.push(tableOf(setting, lines, setup));
    means.push(meansOf([...lines.values()]));
  }
  const [onNormal, onAll] = means as [number[], number[]];
  const lead = (areas: number[], other: number) => ({ value: areas[0]! - areas[other]! });
  return {
    title: 'Ranking anomalies',
    notes: [
      `Means over ${setup.splits} splits of at most 6,000 rows. One setting trains on the normal rows of one half and ` +
        'scores the other half. The other scores the training rows themselves. Nearest neighbours are standardised.',
    ],
    tables,
    targets: [
      target('aucOnNormal', 'ROC AUC above IsolationForest, trained on normal rows', lead(onNormal, 1)),
      target('aucOnAll', 'ROC AUC above IsolationForest, trained on all rows', lead(onAll, 1)),
      target(
        'aucOverNeighbours',
        'ROC AUC above nearest neighbours, trained on normal rows',
        lead(onNormal, 3),
      ),
      ...(setup.earlier
        ? [
            target('aucGainOnNormal', 'ROC AUC gained, trained on normal rows', lead(onNormal, 4)),
            target('aucGainOnAll', 'ROC AUC gained, trained on all rows', lead(onAll, 4)),
          ]
        : []),
    ],
  };
}
