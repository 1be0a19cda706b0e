/** Rows for a model that came without any. Each column is drawn alone, from what the model knows of it. */
import { seededRandom } from '../src/data/rows/drawings.js';
import { Forest } from '../src/forest/forest.js';
import { type Matrix, Table } from '../src/index.js';
import { type Model, storageOf } from '../src/model/model.js';
import { countBelow, Domain, listedCuts } from '../src/model/parts/binning.js';
import { allocate } from '../src/runtime/memory.js';

/** A tally's mean has more digits than real values do, which would slow the text formats. */
const DIGITS = 6;

/** Values with their counts of training rows. A forest that was imported without rows has only its cuts. */
function valuesOf({ binning, tallies }: Model, c: number): [values: number[], counts: number[]] {
  const run = [tallies.tallyStart[c], tallies.tallyStart[c + 1]];
  const [means, counts] = [tallies.tallyMean.subarray(...run), tallies.tallyRows.subarray(...run)];
  if (means.length > 0 || binning.missingRows[c]! > 0)
    return [
      [...means, Number.NaN],
      [...counts, binning.missingRows[c]!],
    ];
  const cuts = [binning.lowest[c]!, ...listedCuts(binning, c), binning.highest[c]!];
  return [cuts, cuts.map(() => 1)];
}

export function drawRows(forest: Forest, count: number): Matrix {
  const [{ model }, { columns }, random] = [Forest.preparedOf(forest), forest.info, seededRandom(1)];
  const { dtype, shape } = storageOf(model.schema);
  const data = allocate(dtype, count * columns);
  for (let c = 0; c < columns; c++) {
    const [means, counts] = valuesOf(model, c);
    const isWhole = model.binning.domain[c]! >= Domain.integer;
    const values = means.map((mean) => (isWhole ? Math.round(mean) : Number(mean.toPrecision(DIGITS))));
    const ends = Float64Array.from(counts);
    for (let at = 1; at < ends.length; at++) ends[at]! += ends[at - 1]!;
    for (let row = 0; row < count; row++)
      data[row * columns + c] = values[countBelow(ends, random() * ends.at(-1)!)]!;
  }
  if (model.schema.kind === 'table') return new Table(model.schema.columns, data as Float64Array);
  return { data, shape: [count, ...shape] };
}
