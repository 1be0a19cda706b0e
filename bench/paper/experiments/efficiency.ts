/** The time to train, encode and decode, and how far the networks get in a forest's time. */
import { rowCount } from '../../../src/data/rows/matrix.js';
import { counted, grouped } from '../../../src/wording.js';
import type { Cell, Scatter, Section, Table } from '../../report/report.js';
import { numberText } from '../../report/tables.js';
import type { DataSet } from '../data/data-sets.js';
import { classic, PAPER } from '../methods/forests.js';
import type { Trial, TrialRunner } from '../trial-runner.js';
import { COST_COLUMNS, costCells, labelOf, SQUARED_ERROR, variantName } from '../views.js';

const isForest = ({ method }: Trial): boolean => method.family.endsWith('forest');

function timesTable(data: DataSet, trials: readonly Trial[]): Table {
  const perRow = (seconds: number) => ({ value: (1e6 * seconds) / rowCount(data.test) });
  const times = ['encode a row', 'decode a row'].map((title) => ({ title, unit: ' µs', compared: true }));
  return {
    title: `${data.name}: times`,
    columns: [{ title: 'method' }, ...COST_COLUMNS, ...times, { title: 'error' }, { title: 'epochs' }],
    rows: trials.map((trial) => [
      labelOf(trial),
      ...costCells(trial),
      perRow(trial.encodeSeconds),
      perRow(trial.decodeSeconds),
      { value: trial.error },
      trial.learning ? { value: trial.learning.epochs } : '',
    ]),
  };
}

/** The first check that is no earlier, which favours the network. */
function errorAt({ learning }: Trial, seconds: number): Cell {
  const { curve } = learning!;
  if (curve[0]!.seconds > Math.SQRT2 * seconds) return 'still starting';
  return { value: (curve.find((check) => check.seconds >= seconds) ?? curve.at(-1)!).error };
}

const raceTable = (data: DataSet, forests: readonly Trial[], networks: readonly Trial[]): Table => ({
  title: `${data.name}: error when the forest is done`,
  columns: [
    { title: 'forest' },
    ...COST_COLUMNS,
    { title: 'its error' },
    ...networks.map(({ method, codeBytes }) => ({ title: `${method.family}, ${grouped(codeBytes)} bytes` })),
  ],
  rows: forests.map((forest) => [
    labelOf(forest),
    ...costCells(forest),
    { value: forest.error },
    ...networks.map((network) => errorAt(network, forest.trainSeconds)),
  ]),
});

const racePlot = (data: DataSet, trials: readonly Trial[]): Scatter => ({
  kind: 'scatter',
  title: `${data.name}: error against training time`,
  x: { title: 'seconds', log: true },
  y: { title: SQUARED_ERROR, log: true },
  points: trials.flatMap(({ method, variant, learning, trainSeconds, error }) =>
    (learning?.curve ?? [{ seconds: trainSeconds, error }]).map((check) => ({
      series: method.family,
      variant: variantName(variant),
      x: check.seconds,
      y: check.error,
    })),
  ),
});

async function measureOn(runner: TrialRunner, data: DataSet) {
  const { pool, sizes } = runner;
  const plain = await runner.trials(
    sizes.trees.map((trees) => classic(pool, 'random', trees, false)),
    data,
  );
  const methods = [
    classic(pool, 'supervised', sizes.trees[0]),
    ...(await runner.equalSized(data)),
    ...(await runner.gpuNetworks()),
  ];
  const rest = await runner.trials(methods, data);
  const trials = [...plain, ...rest.filter(({ variant }) => variant !== PAPER && variant !== 'mean')];
  // Partway through a long schedule a network is worse than at the end of a short one.
  const hurried = await runner.trials(
    await runner.networks({ seconds: plain[0]!.trainSeconds, remark: " in the first forest's time" }),
    data,
  );
  const networks = trials.filter(({ learning }) => learning);
  const weights = networks.map(
    ({ method, learning }) => `${method.family} ${numberText(learning!.parameters)}`,
  );
  return {
    notes: networks.length > 0 ? [`Parameters on ${data.name}: ${weights.join(', ')}.`] : [],
    tables: [
      timesTable(data, [...trials, ...hurried]),
      ...(networks.length > 0 ? [raceTable(data, trials.filter(isForest), networks)] : []),
    ],
    plot: racePlot(data, trials),
  };
}

export async function efficiency(runner: TrialRunner): Promise<Section> {
  const parts = [];
  for (const data of [await runner.data.mnist(), await runner.data.cifar()])
    parts.push(await measureOn(runner, data));
  const { gpu } = await runner.torch();
  return {
    title: 'Efficiency',
    notes: [
      `Every method has ${counted(runner.pool.workers, 'thread')}, and is timed once. All test rows are one batch.`,
      "The paper sets a CPU's forest against a GPU's network. " +
        (gpu
          ? `The GPU here is ${gpu.name}.`
          : 'That was not measured, since no GPU was available to PyTorch.'),
      'A network is checked on a sample of the test rows as it trains, off the clock. The error that it had ' +
        'reached is that of its first check after the forest was done, or of its last. Its start from principal ' +
        'components counts as training, and can by itself outlast a forest.',
      [...parts.flatMap(({ notes }) => notes), await runner.note()].join(' '),
    ],
    tables: parts.flatMap(({ tables }) => tables),
    plots: parts.map(({ plot }) => plot),
  };
}
