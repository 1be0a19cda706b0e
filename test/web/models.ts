/** Small models for the page to show. */
import { drawShapes, seededRandom } from '#src/data/rows/drawings.js';
import { train } from '#src/index.js';
import { quiet } from '../support/helpers.js';

export const trainShapes = (options) => train(drawShapes(150, 0), { trees: 100, ...options });

const random = seededRandom(4);
const near = (middle, spread) => Math.round(middle + spread * (random() + random() - 1));

/** Two kinds of bird, one much the larger. */
export const BIRDS = Array.from({ length: 300 }, (_, i) => ({
  ring: `R${i}`,
  species: ['Adelie', 'Gentoo'][i % 2],
  bill_length_mm: near([390, 480][i % 2], 40) / 10,
  flipper_length_mm: near([190, 217][i % 2], 10),
  body_mass_g: near([3700, 5100][i % 2], 500),
}));

export const trainBirds = (options) => train(BIRDS, { trees: 200, id: 'ring', ...options, ...quiet });

/** As a spreadsheet copies them. */
export const copied = (records, names = Object.keys(records[0])) =>
  [names, ...records.map((record) => names.map((name) => record[name]))]
    .map((cells) => `${cells.join('\t')}\n`)
    .join('');
