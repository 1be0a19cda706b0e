/** Processor time by thread, which Linux counts however many threads share a core. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { max, sum } from 'simple-statistics';
import { alternate, type Contender, type Pace, type Timing } from '../measure.js';

/** Seconds of processor time. */
export interface Usage {
  main: number;
  all: number;
}

export type Spent = Timing & Usage;

/** A contender that also tells what the threads used. */
export interface Metered extends Contender {
  run(): Promise<Spent>;
}

export interface Rounds {
  /** Seconds for a tree or a row, in each round. */
  cost: number[];
  /** The same in processor time, in each run. Where the system does not tell, every core counts as busy. */
  coreCost: number[];
  /** Over all rounds. */
  spent: Spent;
}

export const HAS_THREAD_TIMES = existsSync('/proc/self/schedstat');

const SETTLE_SECONDS = 0.05;
const SETTLED_SHARE = 0.1;
const MOST_SETTLING_STEPS = 400;

/** Nothing where the file's thread or process has ended, or the system has no such file. */
export function readProc(path: string): string | undefined {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return undefined;
  }
}

/** Now, or at the peak. `process.resourceUsage` would give a peak that starts from that of the parent process. */
export const residentBytes = (pid: number, field: 'VmRSS' | 'VmHWM'): number =>
  1024 * Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readProc(`${pid}/status`) ?? '')?.[1] ?? 0);

const secondsIn = (path: string): number => Number.parseInt(readProc(`${path}/schedstat`) ?? '0', 10) / 1e9;

/** The seconds of each living thread, by its id. The main thread's id is the process's. */
export function threadSeconds(pid: number): Record<string, number> {
  const ids = HAS_THREAD_TIMES && existsSync(`/proc/${pid}`) ? readdirSync(`/proc/${pid}/task`) : [];
  return Object.fromEntries(ids.map((id) => [id, secondsIn(`${pid}/task/${id}`)]));
}

export function ownUsage(): Usage {
  // This call comes first, since it makes the kernel bring the thread's own count up to date.
  const { user, system } = process.cpuUsage();
  return { all: (user + system) / 1e6, main: secondsIn('self') };
}

/** That of another process, whose threads live on. */
export function usageOf(pid: number): Usage {
  const seconds = threadSeconds(pid);
  return { main: seconds[pid] ?? 0, all: sum(Object.values(seconds)) };
}

export async function usageDuring<Result>(
  work: () => Promise<Result>,
  usage = ownUsage,
): Promise<[Usage, Result]> {
  const before = usage();
  const result = await work();
  const after = usage();
  return [{ main: after.main - before.main, all: after.all - before.all }, result];
}

export async function alternateMetered(contenders: Metered[], pace: Pace): Promise<Rounds[]> {
  const runs = contenders.map((): Spent[] => []);
  const keeping = contenders.map(({ run, warmUp = run }, place) => ({
    warmUp,
    async run() {
      runs[place]!.push(await run());
      return runs[place]!.at(-1)!;
    },
  }));
  return (await alternate(keeping, pace)).map((cost, place) => {
    const total = (key: keyof Spent): number => sum(runs[place]!.map((run) => run[key]));
    return {
      cost,
      coreCost: runs[place]!.map(
        ({ all, seconds, units }) => (all || seconds * availableParallelism()) / units,
      ),
      spent: { seconds: total('seconds'), units: total('units'), main: total('main'), all: total('all') },
    };
  });
}

/** Only the main thread and the busiest other, since the idle threads of other pools may collect garbage meanwhile. */
export async function usageOfOneWorker<Result>(work: () => Promise<Result>): Promise<[Usage, Result]> {
  const before = threadSeconds(process.pid);
  const [{ main }, result] = await usageDuring(work);
  const others = Object.entries(threadSeconds(process.pid))
    .filter(([id]) => Number(id) !== process.pid)
    .map(([id, seconds]) => seconds - (before[id] ?? 0));
  return [{ main, all: main + max(others) }, result];
}

/** Waits until this process is idle. Threads start in the background, and nothing says when the last is ready. */
export async function settle(): Promise<void> {
  for (let step = 0; step < MOST_SETTLING_STEPS; step++) {
    const [{ all }] = await usageDuring(() => sleep(1000 * SETTLE_SECONDS));
    if (all < SETTLED_SHARE * SETTLE_SECONDS) return;
  }
}
