/** The same work in an earlier release and in the present code, in turns: by library and by command. */
import { counted, grouped } from '../../src/wording.js';
import { alternate, type Contender, type Pace } from '../measure.js';
import { commandIn } from '../paths.js';
import type { Figure, Section } from '../report/report.js';
import { ratioOf, scaled } from '../statistics.js';
import { type GoalName, target } from '../targets.js';
import { runCommand } from '../usage/command.js';
import type { Subject } from './files.js';
import type { Work } from './library.js';
import type { Side } from './side.js';

/** In a measurement. Each repeats a short call, or the wait for each message would cool the caches. */
const RUNS = 10;

/** Without a goal of its own, work must be no slower than it was. */
interface Judged {
  goal?: GoalName | undefined;
}

export type LibraryWork = Work & Judged;

export interface CommandWork extends Judged {
  name: string;
  /** Files that a side writes start with the name of its model file, so that the sides share none. */
  args(modelFile: string): string[];
}

/** What the timings of one case share. `pace` is for each piece of work. */
export interface Trial {
  /** The earlier release, then the present code. */
  sides: Side[];
  subject: Subject;
  workers: number;
  pace: Pace;
}

export interface Comparison extends Judged {
  name: string;
  /** Seconds for one call, in each round. */
  earlier: number[];
  present: number[];
  /** The present speed as a percentage of a bare route's. */
  ofLimit?: Figure;
}

async function compare(
  name: string,
  { goal }: Judged,
  contenders: Contender[],
  pace: Pace,
): Promise<Comparison> {
  const [earlier, present] = await alternate(contenders, pace);
  return { name, goal, earlier: earlier!, present: present! };
}

export async function timeLibrary(
  { sides, subject, pace }: Trial,
  works: LibraryWork[],
): Promise<Comparison[]> {
  const comparisons: Comparison[] = [];
  for (const work of works) {
    await Promise.all(sides.map((side) => side.call('prepare', work, subject.test)));
    const name = 'rows' in work ? `${work.operation} ${counted(work.rows, 'row')}` : work.operation;
    const contenders = sides.map((side) => ({ run: () => side.call('time', pace.seconds / RUNS) }));
    comparisons.push(await compare(name, work, contenders, pace));
  }
  return comparisons;
}

export async function timeCommand(
  { sides, workers, pace }: Trial,
  works: CommandWork[],
): Promise<Comparison[]> {
  const comparisons: Comparison[] = [];
  for (const work of works) {
    const contenders = sides.map(({ release, modelFile }) => ({
      async run() {
        const { seconds } = await runCommand(work.args(modelFile), workers, commandIn(release.root));
        return { seconds, units: 1 };
      },
    }));
    comparisons.push(await compare(work.name, work, contenders, pace));
  }
  return comparisons;
}

export function speedSection(title: string, { sides, workers }: Trial, comparisons: Comparison[]): Section {
  const { name: release } = sides[0]!.release;
  const rows = comparisons.map((each) => ({ ...each, ratio: ratioOf(each.earlier, each.present) }));
  return {
    title,
    notes: [],
    tables: [
      {
        title: `The time for a call, on ${counted(workers, 'worker')}`,
        columns: [
          { title: 'work' },
          { title: release, unit: 'ms' },
          { title: 'present', unit: 'ms', compared: true },
          { title: `speed against ${release}`, unit: '×' },
          { title: 'rounds' },
          ...(rows[0]?.ofLimit ? [{ title: 'speed against a bare route', unit: '%' }] : []),
        ],
        rows: rows.map(({ name, earlier, present, ratio, ofLimit }) => [
          name,
          scaled(earlier, 1000),
          scaled(present, 1000),
          ratio,
          grouped(earlier.length),
          ...(ofLimit ? [ofLimit] : []),
        ]),
      },
    ],
    plots: [
      {
        kind: 'bars',
        title: `The speed against ${release}`,
        axis: 'times as fast',
        bars: rows.map(({ name, ratio }) => ({ label: name, series: name.split(' ')[0]!, length: ratio })),
      },
    ],
    targets: rows.map(({ name, goal = 'noSlower', ratio }) => target(goal, `${title}: ${name}`, ratio)),
  };
}
