/** How many cores a server needs for a load, from what each row cost it. */
import { median } from 'simple-statistics';
import { counted, grouped, inBytes } from '../../src/wording.js';
import type { Route } from '../jobs.js';
import type { Section } from '../report/report.js';
import type { Settings } from '../suite.js';
import type { Rounds } from '../usage/threads.js';

export interface Served extends Rounds {
  route: Route;
  format: string;
  /** In a request. */
  rows: number;
  latencies: number[];
}

const USUAL_RATE = 100_000;
/** The share of its time that a core is to work. Nearer to all of it, requests wait ever longer. */
const UTILISATION = 0.7;

/** A process has one main thread, so a load that would keep it too busy needs several. */
export function coresFor(rate: number, { coreCost, spent }: Pick<Rounds, 'coreCost' | 'spent'>): string {
  const enough = (secondsForRow: number): number => Math.ceil((rate * secondsForRow) / UTILISATION);
  const [cores, processes] = [enough(median(coreCost)), enough(spent.main / spent.units)];
  return processes > 1 ? `${grouped(cores)} in ${grouped(processes)} servers` : grouped(cores);
}

export function sizingSection(
  served: Served[],
  { rate = USUAL_RATE, workers }: Settings,
  peakBytes: number,
): Section {
  const formats = [...new Set(served.map(({ format }) => format))];
  const memory = `With ${counted(workers, 'worker')} the server took at most ${inBytes(peakBytes)} of memory, the model included.`;
  return {
    title: 'How many cores a server needs',
    notes: [
      `The table counts cores like this machine's, or what a cloud calls vCPUs. The load would keep them busy for at most ${100 * UTILISATION}% of the time, which leaves room for bursts. Give your own load with --rate and --batch.`,
      'The counts assume that more cores add speed in proportion, which the section on workers tests for the cores that are here. Where one main thread could not keep up, the cores must be split among several servers.',
      ...(peakBytes > 0 ? [`${memory} Allow 100 MB for each further worker.`] : []),
    ],
    tables: [
      {
        title: `Cores for ${counted(rate, 'row')} a second, by the format of the body`,
        columns: ['route', 'rows in a request', ...formats].map((title) => ({ title })),
        rows: served
          .filter(({ format }) => format === formats[0])
          .map(({ route, rows }) => [
            route,
            grouped(rows),
            ...served
              .filter((each) => each.route === route && each.rows === rows)
              .map((each) => coresFor(rate, each)),
          ]),
      },
    ],
  };
}
