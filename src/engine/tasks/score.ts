/** Learning a scorer, and scoring rows. */
import { countBelow } from '../../model/parts/binning.js';
import { BLAMED_COLUMNS, type Scorer } from '../../model/parts/scorer.js';
import { defineTask } from '../../pool/task.js';
import type { TypedArray } from '../../runtime/dtype.js';
import { binsOfRows, scratchBins } from '../bins.js';
import {
  type Bins,
  type CountedTrees,
  type GrowthRows,
  type Measures,
  native,
  type Picking,
  type RawScores,
} from '../native.js';
import { COST } from '../plan.js';
import { binValues, layoutFor, rowsOf, type Sizes } from './codec.js';

export const SCORER_TREES = 200;

export const scoredRowCost = (columns: number): number => SCORER_TREES * COST.trip + columns * COST.key;

export const growScorer = defineTask(
  import.meta.url,
  'growScorer',
  (sample: GrowthRows & { seed: number }, trees) => native().growScorer({ sample, trees }),
);

type Measuring = Measures & { picking: Picking; scorer: CountedTrees; values: TypedArray; bins: Bins };

export const measure = defineTask(
  import.meta.url,
  'measure',
  ({ picking, scorer, values, bins, depth, rarity }: Measuring, rows) =>
    native().measure({
      ...picking,
      scorer,
      values: rowsOf(values, bins.columns, rows),
      bins: binsOfRows(bins, rows),
      depth: rowsOf(depth, 1, rows),
      rarity: rowsOf(rarity, 1, rows),
    }),
);

type Scoring = RawScores & {
  picking: Picking;
  scorer: Scorer;
  sizes: Sizes;
  values: TypedArray;
  percentiles: Float64Array;
};

export const score = defineTask(import.meta.url, 'score', (job: Scoring, rows) => {
  const bins = scratchBins(layoutFor(job.sizes, rows));
  const report = binValues(job.picking, job.values, rows, bins);
  if (report?.refused) return report;
  native().score({
    ...job.picking,
    scorer: job.scorer,
    bins,
    values: rowsOf(job.values, bins.columns, rows),
    scores: rowsOf(job.scores, 1, rows),
    blamed: rowsOf(job.blamed, BLAMED_COLUMNS, rows),
    expected: rowsOf(job.expected, BLAMED_COLUMNS, rows),
  });
  const { sampleScores } = job.scorer;
  for (let row = rows.begin; row < rows.end; row++)
    job.percentiles[row] = (100 * countBelow(sampleScores, job.scores[row]!)) / sampleScores.length;
  return report;
});
