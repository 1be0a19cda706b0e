/** The model's size, and what more workers add to the peak. */
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { rowCount } from '../../src/data/rows/matrix.js';
import { Table, write } from '../../src/index.js';
import { grouped } from '../../src/wording.js';
import { withFolder } from '../data.js';
import { OPERATIONS, type RoundTrip } from '../jobs.js';
import type { Figure, Section } from '../report/report.js';
import type { Settings } from '../suite.js';
import { target } from '../targets.js';
import type { Training } from '../workload.js';
import type { Probe, Residence } from './memory-probe.js';

const FEW_WORKERS = 2;
const MANY_WORKERS = { full: 64, quick: 4 };
const STAGES = ['idle', ...OPERATIONS] as const;

const megabytes = (bytes: number): Figure => ({ value: bytes / 1e6 });

function probeAll(
  { rows, trees }: Training,
  trip: RoundTrip,
  counts: number[],
): Promise<Map<number, Residence>> {
  return withFolder(async (folder) => {
    const path = join(folder, rows instanceof Table ? 'rows.arrow' : 'rows.npy');
    await write(path, rows);
    const found = new Map<number, Residence>();
    for (const workers of counts) {
      const probe: Probe = { path, workers, trees, batchRows: rowCount(trip.rows) };
      const script = join(import.meta.dirname, 'memory-probe.js');
      const { stdout } = await promisify(execFile)(process.execPath, [script, JSON.stringify(probe)]);
      found.set(workers, JSON.parse(stdout));
    }
    return found;
  });
}

export async function measureMemory(
  training: Training,
  trip: RoundTrip,
  { workers, quick }: Settings,
): Promise<Section> {
  const many = quick ? MANY_WORKERS.quick : MANY_WORKERS.full;
  const counts = [...new Set([FEW_WORKERS, many, workers])].sort((a, b) => a - b);
  const found = await probeAll(training, trip, counts);
  const added = (stage: keyof Residence): number =>
    (found.get(many)![stage] - found.get(FEW_WORKERS)![stage]) / (many - FEW_WORKERS);
  const scratch = Math.max(...OPERATIONS.map(added)) - added('idle');

  const { modelBytes } = trip.forest.info;
  const dataBytes = training.rows.data.byteLength;
  return {
    title: 'Memory',
    notes: [
      'Each count of workers runs once, in a new process that trains, encodes and decodes in turn. "Idle" is ' +
        "with the data read and the threads started. A worker's scratch is what it adds to the highest peak " +
        'beyond its idle thread. A copy of the data would make that as large as the data.',
    ],
    tables: [
      {
        title: 'Peak resident memory',
        columns: [{ title: 'workers' }, ...STAGES.map((title) => ({ title, unit: 'MB', compared: true }))],
        rows: [
          ...[...found].map(([count, bytes]) => [
            grouped(count),
            ...STAGES.map((stage) => megabytes(bytes[stage])),
          ]),
          [`each, from ${FEW_WORKERS} to ${many}`, ...STAGES.map((stage) => megabytes(added(stage)))],
        ],
      },
      {
        title: 'Sizes',
        columns: ['data', 'model', "a worker's scratch"].map((title) => ({ title, unit: 'MB' })),
        rows: [[dataBytes, modelBytes, scratch].map(megabytes)],
      },
    ],
    targets: [
      target('workerScratch', `a worker's scratch, ${FEW_WORKERS} to ${many} workers, against the data`, {
        value: (100 * scratch) / dataBytes,
      }),
    ],
  };
}
