/** Chooses a model's features from its tallies. native/core/estimate/features.h says what they are. */
import { share } from '../../runtime/memory.js';
import { type Binning, Domain, startsOf, type Tallies } from './binning.js';
import { type Features, THE_VALUE } from './estimators.js';

interface Feature {
  label: number;
  centre: number;
  deviation: number;
  /** The error that one standard deviation stands for. */
  importance: number;
}

/** Labels are features from the most frequent on, until the features reach about this count. */
const LABEL_FEATURES = 2048;
const MOST_LABELS = 254;
const LEAST_LABELS = 8;

const flag = (label: number, chance: number, unit: number): Feature => {
  const deviation = Math.sqrt(chance * (1 - chance));
  return { label, centre: chance, deviation, importance: deviation * unit };
};

function spreadOf(means: Float64Array, rows: Uint32Array): { centre: number; deviation: number } {
  let [total, centre, variance] = [0, 0, 0];
  for (let i = 0; i < rows.length; i++) total += rows[i]!;
  for (let i = 0; i < rows.length; i++) centre += means[i]! * (rows[i]! / total);
  // Halves, measured in half the range, keep every square finite.
  const reach = means.at(-1)! / 2 - means[0]! / 2;
  for (let i = 0; i < rows.length; i++) {
    const distance = (means[i]! / 2 - centre / 2) / reach;
    variance += distance * distance * (rows[i]! / total);
  }
  return { centre, deviation: 2 * Math.sqrt(variance) * reach };
}

/** A matrix's columns share one unit, as its mean squared error has it. A table's count alike. */
export function chooseFeatures(
  { domain, missingRows }: Binning,
  { tallyStart, tallyMean, tallyRows }: Tallies,
  trainingRows: number,
  sharesUnit: boolean,
): { features: Features; importance: Float32Array } {
  const categories = domain.filter((kind) => kind === Domain.category).length;
  const labels = Math.min(Math.max(Math.floor(LABEL_FEATURES / categories), LEAST_LABELS), MOST_LABELS);
  const byColumn = Array.from(domain, (kind, c): Feature[] => {
    const means = tallyMean.subarray(tallyStart[c], tallyStart[c + 1]);
    const rows = tallyRows.subarray(tallyStart[c], tallyStart[c + 1]);
    const own: Feature[] = [];
    let unit = 1;
    if (kind === Domain.category) {
      own.push(
        ...Array.from(means.subarray(0, labels), (label, i) => flag(label, rows[i]! / trainingRows, 1)),
      );
    } else if (means.length > 1) {
      const spread = spreadOf(means, rows);
      unit = sharesUnit ? spread.deviation : 1;
      own.push({ label: THE_VALUE, ...spread, importance: unit });
    }
    own.push(flag(Number.NaN, missingRows[c]! / trainingRows, unit));
    return own.filter(
      ({ centre, deviation }) =>
        Number.isFinite(centre / deviation) && Number.isFinite(deviation + 1 / deviation),
    );
  });
  const all = byColumn.flat();
  const greatest = all.reduce((most, { importance }) => Math.max(most, importance), 0);
  return {
    features: {
      featureStart: startsOf(byColumn.map(({ length }) => length)),
      featureLabel: share(Float64Array.from(all, ({ label }) => label)),
      featureCentre: share(Float64Array.from(all, ({ centre }) => centre)),
      featureScale: share(Float64Array.from(all, ({ deviation }) => 1 / deviation)),
    },
    importance: share(Float32Array.from(all, ({ importance }) => importance / greatest)),
  };
}
