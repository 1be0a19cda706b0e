/** The few figures that someone who sizes a server wants first. */
import { median } from 'simple-statistics';
import { grouped } from '../../src/wording.js';
import type { Section } from '../report/report.js';
import { rateOf, ratioOf } from '../statistics.js';
import { type Point, WORK } from './sweep.js';

/** A count of workers that comes this near the fastest is as good. */
const AS_GOOD = 0.95;
/** Threads that work for this share of the time are what the job waits for. */
const BUSY = 0.8;
/** Processor time for a tree or row that grows this much with the workers is no noise. */
const SLOWED = 1.3;

/** `points` are those of one kind of work, from the fewest workers to the most. */
export function bestOf(points: Point[]): Point {
  const least = Math.min(...points.map(({ cost }) => median(cost)));
  return points.find(({ cost }) => least >= AS_GOOD * median(cost))!;
}

/** Why the most workers that were tried are no faster than they are. */
export function whatBinds(points: Point[]): string {
  const [{ spent: alone }, { spent, workers }] = [points[0]!, points.at(-1)!];
  if (spent.main === 0) return 'not known on this system';
  if (spent.all < BUSY * workers * spent.seconds)
    return spent.main > BUSY * spent.seconds ? 'the main thread' : 'serial steps, or other programs';
  const isSlowed = spent.all / spent.units > (SLOWED * alone.all) / alone.units;
  return isSlowed ? 'memory, or threads that share a core' : 'the cores';
}

export function summarySection(byWork: Point[][]): Section {
  return {
    title: 'What this machine gives',
    notes: [],
    tables: [
      {
        title: 'With the fewest workers that come within 5% of the fastest',
        columns: [
          { title: 'work' },
          { title: 'unit' },
          { title: 'a second', compared: true },
          { title: 'workers' },
          { title: 'against one', unit: '×' },
          { title: 'what binds' },
        ],
        rows: byWork.map((points) => {
          const { work, workers, cost } = bestOf(points);
          const unit = work === 'train' ? 'trees' : 'rows';
          return [
            WORK[work],
            unit,
            rateOf(cost),
            grouped(workers),
            ratioOf(points[0]!.cost, cost),
            whatBinds(points),
          ];
        }),
      },
    ],
  };
}
