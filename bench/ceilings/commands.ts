/** The command with many workers against one. What it takes over a tiny file is left out of both. */
import { median } from 'simple-statistics';
import { grouped } from '../../src/wording.js';
import { type Pace, repeat } from '../measure.js';
import type { Figure, Section } from '../report/report.js';
import { ratioOf, scaled, summarise } from '../statistics.js';
import { target } from '../targets.js';
import { type Prediction, requireThreadTimes } from '../usage/ceiling.js';
import { type CommandUsage, runCommand } from '../usage/command.js';

export interface CommandJob {
  name: string;
  /** The same call on the whole file, and on a tiny one. */
  whole: string[];
  tiny: string[];
}

export interface CommandPrediction extends Prediction {
  runs: Pick<CommandUsage, 'main' | 'all' | 'busiestOther'>[];
}

const IDLE_WORKERS = { few: 2, many: 128 };

/** Gives nothing if noise has swallowed the difference between the two files. */
export async function predictCommand(
  { name, whole, tiny }: CommandJob,
  cores: number,
  pace: Pace,
): Promise<CommandPrediction[]> {
  requireThreadTimes();
  const runsOn = (workers: number, leastRounds: number) =>
    repeat({ seconds: pace.seconds / 2, leastRounds }, async () => {
      const [fixed, run] = [await runCommand(tiny, workers), await runCommand(whole, workers)];
      const extra = (key: keyof CommandUsage): number => Math.max(run[key] - fixed[key], 0);
      return { main: extra('main'), all: extra('all'), busiestOther: extra('busiestOther') };
    });
  const alone = median((await runsOn(1, 1)).map((run) => run.all));
  const runs = await runsOn(cores, pace.leastRounds);
  const isMeasured =
    alone > 0 && runs.every(({ main, all, busiestOther }) => all > 0 && main + busiestOther > 0);
  return isMeasured ? [{ name, cores, alone, runs }] : [];
}

export const overBusiestThread = ({ alone, runs }: CommandPrediction): Figure =>
  summarise(runs.map(({ main, busiestOther }) => alone / Math.max(main, busiestOther)));

/** What workers cost a job that has no use for them. */
export async function measureIdleWorkers(name: string, args: string[], pace: Pace): Promise<Section> {
  requireThreadTimes();
  const { few, many } = IDLE_WORKERS;
  const rounds = await repeat(pace, async () => [await runCommand(args, few), await runCommand(args, many)]);
  const rows = (
    [
      ['processor time', 'ms', 'all', 1000],
      ['peak memory', 'MB', 'peakBytes', 1e-6],
    ] as const
  ).map(([what, unit, key, factor]) => {
    const [withFew, withMany] = [0, 1].map((side) => rounds.map((round) => round[side]![key]));
    const figures = [scaled(withFew!, factor), scaled(withMany!, factor)];
    return { what, unit, figures, ratio: ratioOf(withMany!, withFew!) };
  });
  return {
    title: 'Workers that a job does not need',
    notes: [],
    tables: [
      {
        title: name,
        columns: [
          { title: 'cost' },
          ...[few, many].map((workers) => ({ title: `${grouped(workers)} workers` })),
          { title: `${many} against ${few}`, unit: '×', compared: true },
        ],
        rows: rows.map(({ what, unit, figures, ratio }) => [`${what}, ${unit}`, ...figures, ratio]),
      },
    ],
    targets: rows.map(({ what, ratio }) =>
      target('idleWorkers', `${name}, ${many} workers against ${few}: ${what}`, ratio),
    ),
  };
}
