/** When requests are sent. Each kind of traffic goes on until a piece of work is done. */
import { setTimeout as sleep } from 'node:timers/promises';
import { now } from '../measure.js';

export type Traffic = (isOver: () => boolean) => Promise<unknown>;

/** Past so many unanswered requests an open loop drops its turns, so that a stuck server cannot use up the sockets. */
const MOST_OPEN = 1000;

/** Each client waits for its reply before it asks again, and asks at least once. */
export const closedLoop =
  (clients: number, ask: () => Promise<unknown>): Traffic =>
  (isOver) =>
    Promise.all(
      Array.from({ length: clients }, async () => {
        do await ask();
        while (!isOver());
      }),
    );

/** Asks by the clock, whatever has been answered, so that a pause counts for every request that meets it. */
export const openLoop =
  (perSecond: number, ask: () => Promise<unknown>): Traffic =>
  async (isOver) => {
    const open = new Set<Promise<unknown>>();
    const failures: unknown[] = [];
    const start = now();
    let turns = 0;
    do {
      for (const due = (now() - start) * perSecond; turns <= due; turns++) {
        if (open.size >= MOST_OPEN) continue;
        const asked: Promise<unknown> = ask()
          .catch((error) => failures.push(error))
          .finally(() => open.delete(asked));
        open.add(asked);
      }
      await sleep(Math.max(0, 1000 * (start + turns / perSecond - now())));
    } while (!isOver() && failures.length === 0);
    await Promise.all(open);
    if (failures.length > 0) throw failures[0];
  };

/** Runs the traffic for as long as `work` takes, and waits for its last replies. */
export async function during<Result>(traffic: Traffic[], work: () => Promise<Result>): Promise<Result> {
  let isOver = false;
  const end = (): void => {
    isOver = true;
  };
  const flowing = Promise.all(traffic.map((flow) => flow(() => isOver)));
  const [result] = await Promise.all([work().finally(end), flowing.finally(end)]);
  return result;
}

export const forSeconds = (seconds: number) => (): Promise<void> => sleep(1000 * seconds);
