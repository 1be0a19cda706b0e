/** Processor time to read and write tables with one worker, against pandas and against an earlier release. */
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { seededRandom } from '../../src/data/rows/drawings.js';
import { write } from '../../src/index.js';
import { MNIST_MEND, readImages, takeRows, withFolder } from '../data.js';
import { repeat } from '../measure.js';
import { writeMixedTable } from '../mixed-table.js';
import { installedPython } from '../peers/peer.js';
import { PRESENT, type Release, releaseOf } from '../releases/build.js';
import type { Section } from '../report/report.js';
import { ratioOf, summarise } from '../statistics.js';
import { paceOf, type Settings, type Suite, sizeFor } from '../suite.js';
import { target } from '../targets.js';

/** Gives the path of a file, and makes it if need be. */
type Files = (name: string) => Promise<string>;
type Work = [action: 'read' | 'write', name: string];

const MIXED = ['mixed.csv', 'mixed.parquet'];
const TEXTS = ['mnist', 'quoted', 'times', 'days', 'commas', 'floats', 'wide'].map((name) => `${name}.csv`);
const CODES = ['codes.csv', 'codes.json', 'codes.jsonl'];
const PANDAS_OPTIONS: Record<string, string> = {
  'mnist.csv': 'header=None',
  'commas.csv': 'sep=";", decimal=","',
};

const python = (code: string, ...args: string[]): string =>
  execFileSync(installedPython('sklearn'), ['-c', `import pandas, sys, time\n${code}`, ...args], {
    encoding: 'utf8',
  });

function filesIn(folder: string, mnist: string, settings: Settings): Files {
  const [random, size] = [seededRandom(1), (full: number): number => sizeFor(settings, full)];
  const time = (): string => new Date(1.4e12 + 3e11 * random()).toISOString();
  const text = (rows: number, columns: number, cell: () => string, delimiter = ',') => {
    const line = (cellAt: (column: number) => string): string =>
      `${Array.from({ length: columns }, (_, c) => cellAt(c)).join(delimiter)}\n`;
    return (path: string) =>
      writeFile(path, line((c) => `c${c}`) + Array.from({ length: size(rows) }, () => line(cell)).join(''));
  };
  const fromMixed = (method: string) => async (path: string) =>
    python(
      `pandas.read_csv(sys.argv[1], parse_dates=["joined"]).${method}(sys.argv[2])`,
      await made('mixed.csv'),
      path,
    );
  const codes = {
    data: Uint8Array.from({ length: 500 * size(20_000) }, () => 256 * random()),
    shape: [size(20_000), 500],
  };
  const makers: Record<string, (path: string) => Promise<unknown>> = {
    'mixed.csv': (path) => writeMixedTable(path, size(400_000), 1),
    'mixed.parquet': fromMixed('to_parquet'),
    'mixed.arrow': fromMixed('to_feather'),
    'mnist.csv': async (path) =>
      write(path, takeRows((await readImages(mnist, 'train', MNIST_MEND)).rows, size(60_000))),
    'quoted.csv': text(300_000, 8, () => `"${Math.floor(500 * random() ** 2)} High St, ""Old"" Town"`),
    'times.csv': text(300_000, 8, () => time().slice(0, 19)),
    'days.csv': text(300_000, 8, () => time().slice(0, 10).split('-').reverse().join('.')),
    'commas.csv': text(300_000, 16, () => (1000 * random()).toFixed(2).replace('.', ','), ';'),
    'floats.csv': text(200_000, 16, () => String(random())),
    'wide.csv': text(1000, 5000, () => (100 * random()).toFixed(2)),
  };
  async function made(name: string): Promise<string> {
    const path = join(folder, name);
    if (!existsSync(path)) await (makers[name]?.(path) ?? write(path, codes, { codes: true }));
    return path;
  }
  return made;
}

async function inEforest(
  { root }: Release,
  [action, name]: Work,
  files: Files,
): Promise<{ seconds: number; peakBytes: number }> {
  const input = await files(action === 'read' ? name : CODES.includes(name) ? 'codes.npy' : 'mixed.csv');
  const args = [
    join(import.meta.dirname, 'case.js'),
    root,
    input,
    ...(action === 'read' ? [] : [`${input}-${name}`]),
  ];
  return JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' }));
}

/** It reads the same rows as CSV, whatever our format. */
async function inPandas([, name]: Work, files: Files): Promise<number> {
  const reading = `pandas.read_csv(sys.argv[1], ${PANDAS_OPTIONS[name] ?? ''})`;
  const code = `start = time.process_time(); ${reading}; print(time.process_time() - start)`;
  return Number(python(code, await files(name.replace(/\.\w+$/, '.csv'))));
}

export const tables = ({ mnist, against }: { mnist: string; against: string }): Suite => ({
  name: 'tables',
  minutes: 3,
  async open(settings) {
    const compare = (peer: string, works: Work[], inPeer: typeof inPandas): Promise<Section> =>
      withFolder(async (folder) => {
        const files = filesIn(folder, mnist, settings);
        const pace = { ...paceOf(settings, 0.4 / works.length), leastRounds: 1 };
        const points = [];
        for (const work of works) {
          const rounds = await repeat(pace, async () => ({
            ...(await inEforest(PRESENT, work, files)),
            peer: await inPeer(work, files),
          }));
          const [ours, theirs] = [rounds.map(({ seconds }) => seconds), rounds.map(({ peer }) => peer)];
          const megabytes = summarise(rounds.map(({ peakBytes }) => peakBytes / 1e6));
          points.push({ name: work.join(' '), ours, theirs, ratio: ratioOf(ours, theirs), megabytes });
        }
        const seconds = (title: string) => ({ title, unit: 's', compared: true });
        return {
          title: `Tables, against ${peer}`,
          notes: [
            "Each run is a new process, so it includes compiling. Reading also guesses the columns' kinds.",
          ],
          tables: [
            {
              title: 'Processor time',
              columns: [
                { title: 'work' },
                seconds('eforest'),
                seconds(peer),
                { title: 'ratio', unit: '×' },
                { title: 'our peak', unit: 'MB' },
              ],
              rows: points.map(({ name, ours, theirs, ratio, megabytes }) => [
                name,
                summarise(ours),
                summarise(theirs),
                ratio,
                megabytes,
              ]),
            },
          ],
          targets: points
            .filter(({ name }) => name === 'read mnist.csv')
            .flatMap(({ ratio, megabytes }) => [
              target('csvTime', 'time to read MNIST as CSV, against pandas', ratio),
              target('csvMemory', 'peak memory in reading it', megabytes),
            ]),
        };
      });
    const all = (action: Work[0], names: string[]): Work[] => names.map((name) => [action, name]);
    return {
      workload: { id: `v1-${settings.quick ? 'quick' : 'full'}`, description: 'generated tables, and MNIST' },
      cases: {
        pandas: () => compare('pandas', all('read', [...MIXED, 'mixed.arrow', ...TEXTS]), inPandas),
        release() {
          const earlier = releaseOf(against);
          const works = [...all('read', CODES), ...all('write', [...MIXED, ...CODES])];
          return compare(earlier.name, works, async (...work) => (await inEforest(earlier, ...work)).seconds);
        },
      },
    };
  },
});
