/** How well codes decode when some entries are wrong and nobody knows which. */

import { seededRandom } from '../../src/data/rows/drawings.js';
import { rowCount } from '../../src/data/rows/matrix.js';
import { type Matrix, train } from '../../src/index.js';
import { takeRows } from '../data.js';
import { quiet } from '../jobs.js';
import { secondsOf } from '../measure.js';
import type { Section } from '../report/report.js';
import { target } from '../targets.js';
import type { ImageSet } from './images.js';

const ROWS = 1000;
const SHARES = [0.1, 0.3, 0.5, 1];

function squaredError(originals: Matrix, decoded: Matrix): number {
  let sum = 0;
  for (let i = 0; i < originals.data.length; i++)
    sum += (Number(originals.data[i]) - Number(decoded.data[i])) ** 2;
  return sum / originals.data.length;
}

export async function repairImages({ name, training, test }: ImageSet): Promise<Section> {
  const forest = await train(training);
  const { leaves, lost, trees } = forest.info;
  const rows = takeRows(test, Math.min(ROWS, rowCount(test)));
  const codes = await forest.encode(rows, quiet);
  const random = seededRandom(0);
  const results = [];
  for (const share of SHARES) {
    const [wrong, without] = [codes.data.slice(), codes.data.slice()];
    for (let at = 0; at < wrong.length; at++) {
      if (random() < share) [wrong[at], without[at]] = [Math.floor(random() * leaves[at % trees]!), lost];
    }
    const [seconds, mended] = await secondsOf(() =>
      forest.decode({ ...codes, data: wrong }, { ...quiet, repair: true }),
    );
    results.push({
      share,
      ifLost: squaredError(rows, await forest.decode({ ...codes, data: without })),
      ifRepaired: squaredError(rows, mended),
      givenUp: mended.repairs!.filter(({ beyondRepair }) => beyondRepair).length / rowCount(rows),
      seconds: seconds / rowCount(rows),
    });
  }
  return {
    title: `Repair on ${name}`,
    notes: [`${trees} random trees. A wrong entry is a leaf drawn at random.`],
    tables: [
      {
        title: 'Mean squared error',
        columns: [
          { title: 'entries wrong' },
          { title: 'if lost' },
          { title: 'repaired' },
          { title: 'beyond repair', unit: '%' },
          { title: 'a row', unit: 'ms' },
        ],
        rows: results.map(({ share, ifLost, ifRepaired, givenUp, seconds }) => [
          `${100 * share}%`,
          ...[ifLost, ifRepaired, 100 * givenUp, 1000 * seconds].map((value) => ({ value })),
        ]),
      },
    ],
    targets: [
      target('repair', 'error with 10% wrong, against those lost', {
        value: results[0]!.ifRepaired / results[0]!.ifLost,
      }),
    ],
  };
}
