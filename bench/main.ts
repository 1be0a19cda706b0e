/** `npm run bench -- SUITE`: every suite, those that need more than the package among them. */
import { constants } from 'node:os';
import { resolve } from 'node:path';
import { Command } from 'commander';
import { EforestError } from '../src/index.js';
import { MAX_WORKERS } from '../src/pool/pool.js';
import { wholeNumber } from '../src/terminal/flags.js';
import { say } from '../src/terminal/output.js';
import { ceilings } from './ceilings/suite.js';
import { cluster } from './cluster/suite.js';
import { addBenchOptions, coresOption } from './flags.js';
import { http } from './http/suite.js';
import { paper } from './paper/suite.js';
import { ROOT } from './paths.js';
import { peers } from './peers/suite.js';
import { quality } from './quality/suite.js';
import { releases } from './releases/suite.js';
import { runSuite } from './run.js';
import { scaling } from './scaling/suite.js';
import type { Suite } from './suite.js';
import { tables } from './tables/suite.js';

const FASHION_MNIST = '/usr/share/datasets/fashion-mnist';
const DATA = resolve(ROOT, '../shared/data');
const MNIST = resolve(DATA, 'mnist');
const LAST_RELEASE = '76f6aa1';

const program = new Command('npm run bench --').description('measure eforest on this machine');

const addSuite = (name: string, description: string): Command =>
  addBenchOptions(program.command(name).description(description)).option(
    '--workers <n>',
    'the most threads to work on (default: EFOREST_WORKERS, else every core)',
    wholeNumber(1, MAX_WORKERS),
  );

const addSuiteOnData = (suite: Suite, description: string): Command =>
  addSuite(suite.name, description)
    .argument('[data...]', 'files of rows (default: built-in drawings)')
    .action((data, flags) => runSuite(suite, { ...flags, data }));

addSuiteOnData(scaling, 'speed by workers, batch size and instruction set, and memory').addOption(
  coresOption(),
);
addSuiteOnData(http, 'a server on loopback, under load');

addSuite('ceilings', 'what the main thread leaves of many cores')
  .addOption(coresOption())
  .option('--fashion-mnist <folder>', 'where its four files are', FASHION_MNIST)
  .action((flags) => runSuite(ceilings(flags.fashionMnist), flags));

addSuite('peers', 'one worker against one thread of CatBoost and scikit-learn')
  .option('--fashion-mnist <folder>', 'where its four files are', FASHION_MNIST)
  .action((flags) => runSuite(peers(flags.fashionMnist), flags));

addSuite('tables', 'reading and writing tables, against pandas and an earlier commit')
  .option('--mnist <folder>', 'where its four files are', MNIST)
  .option('--against <commit>', 'an earlier commit, or the folder of a built checkout', LAST_RELEASE)
  .action((flags) => runSuite(tables(flags), flags));

addSuite('quality', 'errors, scores, filling and searching on public data')
  .option('--fashion-mnist <folder>', 'where its four files are', FASHION_MNIST)
  .option(
    '--folder <folder>',
    'where anomaly/, anomaly-more/, cifar10/, mnist/, omniglot/ and tabular/ are',
    DATA,
  )
  .option('--against <commit>', 'an earlier commit, or the folder of a built checkout', LAST_RELEASE)
  .option('--splits <n>', 'how many random splits of each table', wholeNumber(1, 100), 5)
  .option('--no-peers', 'leave out Python, and the earlier commit where no target needs it')
  .option('--tuning', 'leave out the tables that are set aside')
  .action((flags) => runSuite(quality(flags), flags));

addSuite('paper', "the paper's experiments, beside PCA and neural networks")
  .option('--folder <folder>', 'where mnist/, cifar10/, omniglot/ and imdb/ are', DATA)
  .action((flags) => runSuite(paper(flags.folder), flags));

addSuite('cluster', 'training through Redis, on one worker and on two')
  .option('--mnist <folder>', 'where its four files are', MNIST)
  .action((flags) => runSuite(cluster(flags.mnist), flags));

addSuite('releases', 'the present code against an earlier commit, by speed')
  .argument('[commit]', 'a commit, or the folder of a built checkout', LAST_RELEASE)
  .option('--fashion-mnist <folder>', 'where its four files are', FASHION_MNIST)
  .option('--folder <folder>', 'where cifar10/ and mnist/ are', DATA)
  .action((commit, flags) => runSuite(releases(commit, flags), flags));

// Leaving through process.exit stops child processes and removes scratch files.
for (const signal of ['SIGINT', 'SIGTERM'] as const) {
  process.on(signal, () => process.exit(128 + constants.signals[signal]));
}

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof EforestError)) throw error;
  say(`bench: ${error.message}`);
  process.exit(1);
}
