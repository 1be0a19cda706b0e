/** Models that meet another data set than the one they were trained on. */
import type { Matrix } from '../../../src/index.js';
import type { Section, Table } from '../../report/report.js';
import type { DataSet } from '../data/data-sets.js';
import type { Method } from '../methods/method.js';
import { gridOf, type Shown } from '../pictures.js';
import type { TrialRunner } from '../trial-runner.js';
import { COST_COLUMNS, costCells, labelOf } from '../views.js';

/** Of the other networks' time, for those that only this case needs. */
const GREY_SHARE = 0.5;

async function carryOver(
  runner: TrialRunner,
  methods: readonly Method[],
  home: DataSet,
  name: string,
  foreign: Matrix,
) {
  const rows: Table['rows'] = [];
  const shown: Shown[] = [];
  for (const method of methods) {
    const trials = await runner.trials([method], home);
    const model = await runner.model(method, home);
    const { result: code } = await model.encode(foreign);
    for (const trial of trials) {
      const { result } = await model.decode(code, trial.variant);
      const error = home.errorOf(foreign, result);
      rows.push([labelOf(trial), ...costCells(trial), { value: trial.error }, { value: error }]);
      shown.push({ label: labelOf(trial), sample: result, error });
    }
  }
  const title = `Trained on ${home.name}, used on ${name}`;
  const errors = [home.name, name].map((on) => ({ title: `error on ${on}`, compared: true }));
  return {
    table: { title, columns: [{ title: 'method' }, ...COST_COLUMNS, ...errors], rows },
    grid: await gridOf(title, foreign, shown),
  };
}

export async function reuse(runner: TrialRunner): Promise<Section> {
  const [mnist, omniglot, grey] = [
    await runner.data.mnist(),
    await runner.data.omniglot(),
    await runner.data.greyCifar(),
  ];
  const onGrey = await runner.equalSized(grey, { seconds: GREY_SHARE * runner.networkSeconds });
  const parts = [
    await carryOver(runner, await runner.equalSized(mnist), mnist, 'Omniglot', omniglot),
    await carryOver(runner, onGrey, grey, mnist.name, mnist.test),
  ];
  runner.forget(grey);
  return {
    title: 'Reuse',
    notes: [
      "No model is trained again or adapted. Grey CIFAR-10 is cropped to the size of MNIST's images.",
      await runner.note(),
    ],
    tables: parts.map(({ table }) => table),
    grids: parts.map(({ grid }) => grid),
  };
}
