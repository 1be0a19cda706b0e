import { type Command, Option } from 'commander';
import { read } from '../../data/io/io.js';
import { readLabelsFile } from '../../data/io/read.js';
import { COLUMN_KINDS, type ColumnKind } from '../../data/rows/table.js';
import type { Context } from '../../forest/context.js';
import { train } from '../../forest/forest.js';
import { TASKS } from '../../forest/train/targets.js';
import { DEFAULT_TREES, METHODS, type TrainOptions } from '../../forest/train/train.js';
import { MAX_LEAVES, MAX_TREES } from '../../model/model.js';
import { wholeNumber } from '../../terminal/flags.js';
import { duration, Meter, say } from '../../terminal/output.js';
import { adviceOn } from '../advice.js';
import { addClusterOptions, type ClusterFlags, withWork } from '../cluster.js';
import { describeModel } from '../describe.js';
import { type CommonFlags, DATA, pick } from '../options.js';
import { checkModelPath } from '../outputs.js';
import { gainOfRotating } from '../rotation-trial.js';
import { addRowsOptions, columnKind, type RowsFlags, readOptions } from '../table-options.js';

const SIZE = ['trees', 'bytes', 'maxDepth', 'minLeaf', 'rowsPerTree', 'sample'] as const;
const GROWING = [...SIZE, 'method', 'rotate', 'refine', 'seed', 'task'] as const;

interface Flags extends CommonFlags, ClusterFlags, RowsFlags, Pick<TrainOptions, (typeof GROWING)[number]> {
  output: string;
  labels?: string;
  target?: string;
  type?: Record<string, ColumnKind>;
}

const NOTABLE_GAIN = 0.2;

async function run(paths: string[], flags: Flags, work: Context): Promise<void> {
  await checkModelPath(flags.output, [...paths, flags.labels ?? []].flat());
  const columns = { ...readOptions(flags), types: flags.type, target: flags.target, ...work };
  const rows = await read(paths, columns);
  const labels =
    flags.labels === undefined
      ? undefined
      : await readLabelsFile(flags.labels, { encoding: flags.encoding, pool: work.pool });
  const meter = new Meter('tree');
  const forest = await train(rows, {
    ...pick(flags, GROWING),
    ...columns,
    labels,
    onProgress: ({ done, total }) => meter.show(done, done / total),
  });
  const { seconds } = meter;
  await forest.save(flags.output);
  say(`${describeModel(forest.info)}\nTrained in ${duration(seconds)}, and saved as ${flags.output}.`);
  for (const advice of adviceOn(forest.info)) say(advice);
  const gain = await gainOfRotating(forest, rows, columns);
  if (gain >= NOTABLE_GAIN)
    say(`In a quick trial on held-out rows, --rotate lowered the error by ${Math.round(100 * gain)}%.`);
}

export function addTrain(program: Command): void {
  const count = wholeNumber(1, MAX_LEAVES);
  const command = program
    .command('train')
    .description('grow a forest on rows, and save it')
    .argument(...DATA)
    .requiredOption('-o, --output <model>', 'where to save the model')
    .option(
      '--trees <n>',
      `more trees give a longer code and a smaller error (default: ${DEFAULT_TREES})`,
      wholeNumber(1, MAX_TREES),
    )
    .addOption(
      new Option(
        '--method <method>',
        "the kind of trees; random is the paper's, which the three limits below imply (default: oblivious)",
      )
        .choices(METHODS)
        .conflicts(['bytes', 'labels', 'target']),
    )
    .addOption(
      new Option('--bytes <n>', 'grow a compact forest, whose code takes exactly this many bytes')
        .argParser(wholeNumber(1, MAX_TREES))
        .conflicts(['trees', 'labels', 'target', 'task', 'rowsPerTree']),
    )
    .option('--rotate', 'with --bytes: cut principal components, which suits photographs and embeddings')
    .option('--refine', 'also learn how the columns relate, to decode more sharply')
    .option(
      '--sample <n>',
      'the most rows that score and fill learn from; with 0 the model can do neither (default: all)',
      wholeNumber(0, MAX_LEAVES),
    )
    .option(
      '--seed <n>',
      'the same data, options and seed give the same model',
      wholeNumber(0, Number.MAX_SAFE_INTEGER),
      0,
    )
    .option('--max-depth <n>', 'the most cuts on a path (default: no limit)', count)
    .option('--min-leaf <n>', 'the fewest distinct rows in a leaf (default: 1)', count)
    .option('--rows-per-tree <n>', 'rows that each tree is grown on (default: all)', count)
    .option('--labels <file>', 'grow a random forest on these labels, one for each row')
    .addOption(
      new Option(
        '--target <column>',
        'take those labels from a column, which is then no part of the code',
      ).conflicts('labels'),
    )
    .addOption(new Option('--task <task>', 'what the labels are (default: guessed)').choices(TASKS));
  addRowsOptions(command).option(
    '--type <column=kind>',
    `a column's kind: one of ${COLUMN_KINDS.join(', ')} (default: guessed); may be repeated`,
    columnKind,
  );
  addClusterOptions(command).action((paths: string[], flags: Flags) =>
    withWork(flags, ['train', paths], (work) => run(paths, flags, work)),
  );
}
