/** Times pieces of work in turns, so that all of them meet the same machine. */

export interface Timing {
  seconds: number;
  /** Trees, rows or calls: whatever the cost is given for. */
  units: number;
}

export interface Contender {
  /** Does the work once. */
  run(): Promise<Timing>;
  /** By default a run whose time is not counted. */
  warmUp?: (() => Promise<unknown>) | undefined;
}

export interface Pace {
  /** For all contenders together. The least rounds are run even if they take longer. */
  seconds: number;
  leastRounds: number;
}

export interface Job<Result = unknown> {
  units: number;
  work(): Promise<Result>;
  /** Throws if the result is wrong. It is not timed. */
  check(result: Result): unknown;
  warmUp?: (() => Promise<unknown>) | undefined;
}

const WANTED_ROUNDS = 5;

export const now = (): number => performance.now() / 1000;

export async function secondsOf<Result>(work: () => Promise<Result>): Promise<[number, Result]> {
  const start = now();
  const result = await work();
  return [now() - start, result];
}

export function timed<Result>({ units, work, check, warmUp }: Job<Result>): Contender {
  return {
    warmUp,
    async run() {
      const start = now();
      const result = await work();
      const seconds = now() - start;
      await check(result);
      return { seconds, units };
    },
  };
}

/** How long each of so many contenders works in a round. */
export const turnOf = ({ seconds }: Pace, contenders: number): number => seconds / WANTED_ROUNDS / contenders;

/** Each caller calls at least once, and none is cut off, which would leave its work to burden the next run. */
export async function keepCalling(
  callers: number,
  seconds: number,
  call: () => Promise<unknown>,
): Promise<void> {
  const end = now() + seconds;
  const caller = async (): Promise<void> => {
    do await call();
    while (now() < end);
  };
  await Promise.all(Array.from({ length: callers }, caller));
}

/** Repeats a short piece of work until its turn is over, and gives the seconds for one unit. */
async function takeTurn(contender: Contender, turnSeconds: number): Promise<number> {
  const end = now() + turnSeconds;
  let [seconds, units] = [0, 0];
  for (let runs = 1; ; runs++) {
    const timing = await contender.run();
    seconds += timing.seconds;
    units += timing.units;
    if (now() + seconds / runs / 2 >= end) return seconds / units;
  }
}

/** For each contender, its seconds for one unit in each round. */
export async function alternate<const All extends readonly Contender[]>(
  contenders: All,
  pace: Pace,
): Promise<{ [Place in keyof All]: number[] }> {
  const { seconds, leastRounds } = pace;
  const end = now() + seconds;
  for (const contender of contenders) await (contender.warmUp?.() ?? contender.run());
  const turnSeconds = turnOf(pace, contenders.length);
  const costs = contenders.map((): number[] => []);
  const order = [...contenders.keys()];
  for (let round = 0, last = 0; round < leastRounds || now() + last / 2 < end; round++) {
    const start = now();
    for (const place of order) costs[place]!.push(await takeTurn(contenders[place]!, turnSeconds));
    // Whoever follows a large job pays for its garbage, so the order changes.
    order.reverse();
    last = now() - start;
  }
  return costs as { [Place in keyof All]: number[] };
}

/** Gives the result of each round. */
export async function repeat<Result>(
  { seconds, leastRounds }: Pace,
  round: () => Promise<Result>,
): Promise<Result[]> {
  const start = now();
  const results: Result[] = [];
  const hasTime = (): boolean => (now() - start) * (1 + 0.5 / results.length) < seconds;
  while (results.length < leastRounds || hasTime()) results.push(await round());
  return results;
}
