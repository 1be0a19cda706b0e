/** Reading images as a CSV file with a header and labels, against pandas.read_csv. */
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { rowCount, shownShape, widthOf } from '../../../src/data/rows/matrix.js';
import { type Labelled, withFolder } from '../../data.js';
import { ensure } from '../../jobs.js';
import { alternate, type Contender } from '../../measure.js';
import { ROOT } from '../../paths.js';
import type { Section } from '../../report/report.js';
import { ratioOf, scaled } from '../../statistics.js';
import { paceOf, type Settings, Skipped } from '../../suite.js';
import { target } from '../../targets.js';
import { pythonOf } from '../peer.js';

const CASE_SHARE = 0.07;

function* linesOf({ rows, labels }: Labelled): Generator<string> {
  const width = widthOf(rows);
  yield `label,${Array.from({ length: width }, (_, c) => `pixel${c}`)}\n`;
  for (let row = 0; row < rowCount(rows); row++) {
    yield `${labels.data[row]},${rows.data.subarray(row * width, (row + 1) * width).join()}\n`;
  }
}

export function compareOnCsv(settings: Settings, images: Labelled): Promise<Section> {
  const python = pythonOf('sklearn');
  if (!existsSync(python))
    throw new Skipped('pandas is not installed. Run: npm run bench:install -- sklearn');
  return withFolder(async (folder) => {
    const path = join(folder, 'images.csv');
    await writeFile(path, linesOf(images));
    const shape = shownShape([rowCount(images.rows), widthOf(images.rows) + 1]);
    let [peakBytes, version] = [0, ''];
    const reader = (program: string, script: string): Contender => ({
      // Each run is a new process, and the file is in the page cache already.
      warmUp: async () => {},
      async run() {
        const reply = JSON.parse((await promisify(execFile)(program, [script, path])).stdout);
        ensure(shownShape(reply.shape) === shape, `${shape} cells from ${script}`);
        peakBytes = Math.max(peakBytes, reply.peakBytes ?? 0);
        version ||= reply.version ?? '';
        return { seconds: reply.seconds, units: 1 };
      },
    });
    const [ours, theirs] = await alternate(
      [
        reader(process.execPath, join(import.meta.dirname, 'csv-probe.js')),
        reader(python, join(ROOT, 'bench/peers/python/read_csv.py')),
      ],
      paceOf(settings, CASE_SHARE),
    );
    return {
      title: `MNIST as CSV: ${shape} cells`,
      notes: [`Both guess the columns' kinds. The peer is pandas ${version}.`],
      tables: [
        {
          title: 'Reading the whole file',
          columns: [{ title: 'reader' }, { title: 'time', unit: 's', compared: true }],
          rows: [
            ['eforest', scaled(ours, 1)],
            ['pandas.read_csv', scaled(theirs, 1)],
          ],
        },
      ],
      targets: [
        target('csvTime', 'time to read CSV, against pandas', ratioOf(ours, theirs)),
        target('csvMemory', 'peak memory in reading CSV', { value: peakBytes / 1e6 }),
      ],
    };
  });
}
