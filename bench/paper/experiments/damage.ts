/** What is left when part of a code is lost or wrong. */

import { firstRows } from '../../data.js';
import type { Scatter, Section, Table } from '../../report/report.js';
import type { DataSet } from '../data/data-sets.js';
import { gridOf, type Shown } from '../pictures.js';
import { bytesOfCode, type TrialRunner } from '../trial-runner.js';
import { COST_COLUMNS, costCells, labelOf, SQUARED_ERROR } from '../views.js';
import { drawEntries, loseEntries } from './corrupt-codes.js';
import { wrongEntries } from './wrong-entries.js';

const PERCENTS = [0, 25, 50, 75];
const PICTURED_PERCENT = 75;

async function loseOn(runner: TrialRunner, data: DataSet) {
  const rows: Table['rows'] = [];
  const points: Scatter['points'] = [];
  const shown: Shown[] = [];
  for (const method of await runner.equalSized(data)) {
    const model = await runner.model(method, data);
    const { result: code } = await model.encode(data.test);
    const corrupted = PERCENTS.map((percent) =>
      code.map((part, seed) => loseEntries(part, drawEntries(part, percent / 100, seed))),
    );
    for (const variant of method.variants) {
      const label = labelOf({ method, variant });
      const row = [label, ...costCells({ ...model, codeBytes: bytesOfCode(code) })];
      for (const [place, percent] of PERCENTS.entries()) {
        const { result } = await model.decode(corrupted[place]!, variant);
        const error = data.errorOf(data.test, result);
        row.push({ value: error });
        points.push({ series: label, x: percent, y: error });
        if (percent === PICTURED_PERCENT) shown.push({ label, sample: result, error });
      }
      rows.push(row);
    }
  }
  const title = `${data.name}: error with part of each code lost`;
  const errors = PERCENTS.map((percent) => ({ title: `${percent}% lost`, compared: true }));
  const plot: Scatter = {
    kind: 'scatter',
    title,
    x: { title: 'entries lost, %' },
    y: { title: SQUARED_ERROR, log: true },
    points,
  };
  return {
    table: { title, columns: [{ title: 'method' }, ...COST_COLUMNS, ...errors], rows },
    plot,
    grid: await gridOf(`${data.name}: ${PICTURED_PERCENT}% of each code lost`, data.test, shown),
  };
}

export async function damage(runner: TrialRunner): Promise<Section> {
  const [mnist, cifar] = [await runner.data.mnist(), await runner.data.cifar()];
  const losses = [await loseOn(runner, mnist), await loseOn(runner, cifar)];
  const forest = (await runner.model(runner.standard[0]!, mnist)).forests[0]!;
  const wrong = await wrongEntries(mnist.name, forest, firstRows(mnist.test, runner.sizes.repairedRows));
  return {
    title: 'Damage',
    notes: [
      "A forest's entry is a tree's leaf. PCA and the networks put the training mean in place of a lost entry, and " +
        "were not trained to expect losses. A classic forest's code is the largest, so it has the most to spare.",
      'A wrong entry is the leaf of another row. Those are tried on the default trees, and decoded with "mean".',
      await runner.note(),
    ],
    tables: [...losses.map(({ table }) => table), wrong.table],
    plots: losses.map(({ plot }) => plot),
    grids: [...losses.map(({ grid }) => grid), wrong.grid],
  };
}
