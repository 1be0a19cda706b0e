/** The same work on one worker, in another type or with another instruction set. */

import { rowCount } from '../../src/data/rows/matrix.js';
import { train } from '../../src/index.js';
import { instructionSets } from '../../src/runtime/addon.js';
import { dtypeOf } from '../../src/runtime/dtype.js';
import { grouped } from '../../src/wording.js';
import { asFloatPixels, takeRows } from '../data.js';
import { allJobs, OPERATIONS, quiet, type RoundTrip, resized, roundTripOf, withPools } from '../jobs.js';
import { alternate, type Job, type Pace, timed } from '../measure.js';
import type { Section } from '../report/report.js';
import { rateOf, ratioOf } from '../statistics.js';
import { Skipped } from '../suite.js';
import { target } from '../targets.js';
import type { Training } from '../workload.js';

const MOST_ROWS = 10_000;
/** Binning is a small part of the difference between instruction sets, so fewer trees show it. */
const SHARE_OF_TREES = 0.2;

/** Times each variant's jobs, and sets them against those of the first. */
async function compareVariants(variants: Map<string, Job[]>, pace: Pace) {
  const names = [...variants.keys()];
  const runs = OPERATIONS.flatMap((operation, place) =>
    names.map((name) => ({ operation, name, job: variants.get(name)![place]! })),
  );
  const costs = await alternate(
    runs.map(({ job }) => timed(job)),
    pace,
  );
  const points = runs.map((run, place) => ({
    ...run,
    cost: costs[place]!,
    first: costs[place - (place % names.length)]!,
  }));
  const [trees, rows] = variants.get(names[0]!)!.map((job) => grouped(job.units));
  const axis = `speed against ${names[0]}`;
  const section: Omit<Section, 'title'> = {
    notes: [`One worker trains ${trees} trees without predictors, and encodes and decodes ${rows} rows.`],
    tables: [
      {
        title: 'Throughput',
        columns: [
          { title: 'operation' },
          { title: 'with' },
          { title: 'trees or rows a second', compared: true },
          { title: axis, unit: '%' },
        ],
        rows: points.map(({ operation, name, cost, first }) => [
          operation,
          name,
          rateOf(cost),
          ratioOf(first, cost, 100),
        ]),
      },
    ],
  };
  return { points, section };
}

export async function measureFloats(
  { rows, trees }: Training,
  trip: RoundTrip,
  pace: Pace,
): Promise<Section> {
  if (dtypeOf(rows.data) !== 'uint8')
    throw new Skipped('It compares floats with bytes. Give it rows of uint8.');
  const count = Math.min(MOST_ROWS, rowCount(trip.rows));
  const floats = asFloatPixels(rows);
  const { points, section } = await withPools([{ workers: 1 }, {}], async ([one, all]) => {
    const forest = await train(floats, { ...quiet, trees, sample: 0, pool: all });
    const floatTrip = await roundTripOf(forest, takeRows(floats, count));
    const variants = new Map([
      ['uint8', allJobs(rows, trees, resized(trip, count), one!)],
      ['float32', allJobs(floats, trees, floatTrip, one!)],
    ]);
    return compareVariants(variants, pace);
  });
  return {
    title: 'The same values as floats',
    ...section,
    targets: points
      .filter(({ name }) => name === 'float32')
      .map(({ operation, cost, first }) =>
        target('floats', `float32 against bytes: ${operation}`, ratioOf(first, cost, 100)),
      ),
  };
}

export async function measureInstructionSets(
  { rows, trees }: Training,
  trip: RoundTrip,
  pace: Pace,
): Promise<Section> {
  const sets = instructionSets();
  const part = resized(trip, Math.min(MOST_ROWS, rowCount(trip.rows)));
  const fewerTrees = Math.ceil(trees * SHARE_OF_TREES);
  const { points, section } = await withPools(
    sets.map((isa) => ({ isa, workers: 1 })),
    (pools) =>
      compareVariants(new Map(pools.map((pool) => [pool.isa, allJobs(rows, fewerTrees, part, pool)])), pace),
  );
  return {
    title: 'Instruction sets',
    ...section,
    notes: [...section.notes, 'These are all that the processor runs. Each gave the same bytes.'],
    targets: points
      .filter(({ name }) => name === 'avx2' && sets[0] === 'avx512')
      .map(({ operation, cost, first }) =>
        target('avx2', `AVX2's time against AVX-512's: ${operation}`, ratioOf(cost, first)),
      ),
  };
}
