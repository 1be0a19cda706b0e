import { access, constants } from 'node:fs/promises';
import { dirname } from 'node:path';
import { type Command, Option } from 'commander';
import { naming } from '../../data/files.js';
import { read } from '../../data/read.js';
import { train } from '../../forest/forest.js';
import { TASKS } from '../../forest/labels.js';
import { DEFAULT_TREES, type TrainOptions } from '../../forest/train.js';
import { MAX_LEAVES, MAX_TREES } from '../../model/model.js';
import { describeModel } from '../describe.js';
import {
  type CommonFlags,
  type InputFlags,
  inputFormatOption,
  wholeNumber,
  workOptions,
} from '../options.js';
import { refuseToOverwrite } from '../streams.js';
import { duration, Meter, say } from '../terminal.js';

type Flags = CommonFlags &
  InputFlags &
  Pick<TrainOptions, 'trees' | 'seed' | 'maxDepth' | 'minLeaf' | 'rowsPerTree' | 'task'> & {
    output: string;
    labels?: string;
  };

async function run(paths: string[], flags: Flags): Promise<void> {
  await refuseToOverwrite(flags.output, [...paths, flags.labels ?? []].flat());
  // Better to learn this now than after the training.
  await access(dirname(flags.output), constants.W_OK).catch((error) => {
    throw naming(dirname(flags.output), error);
  });
  const work = workOptions(flags);
  const rows = await read(paths, { format: flags.inputFormat });
  const labels = flags.labels === undefined ? undefined : await read(flags.labels);
  const meter = new Meter('tree');
  const forest = await train(rows, {
    ...flags,
    ...work,
    labels,
    onProgress: ({ done, total }) => meter.show(done, done / total),
  });
  const { seconds } = meter;
  await forest.save(flags.output);
  say(`${describeModel(forest.info)}\nTrained in ${duration(seconds)}, and saved as ${flags.output}.`);
}

export function addTrain(program: Command): void {
  const count = wholeNumber(1, MAX_LEAVES);
  program
    .command('train')
    .description('grow a forest on rows, and save it')
    .argument('<data...>', 'files of rows')
    .requiredOption('-o, --output <model>', 'where to save the model')
    .option(
      '--trees <n>',
      'more trees give a longer code and a smaller error',
      wholeNumber(1, MAX_TREES),
      DEFAULT_TREES,
    )
    .option(
      '--seed <n>',
      'the same data, options and seed give the same model',
      wholeNumber(0, Number.MAX_SAFE_INTEGER),
      0,
    )
    .option('--max-depth <n>', 'the most cuts on a path (default: no limit)', count)
    .option('--min-leaf <n>', 'the fewest distinct rows in a leaf', count, 1)
    .option('--rows-per-tree <n>', 'rows that each tree is grown on (default: all)', count)
    .option('--labels <file>', 'grow a random forest on these labels, one for each row')
    .addOption(new Option('--task <task>', 'what the labels are (default: guessed)').choices(TASKS))
    .addOption(inputFormatOption())
    .action(run);
}
