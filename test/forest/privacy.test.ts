/** Neither `fill` nor `score` tells a training row from a stranger's. */
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { seededRandom } from '#src/data/rows/drawings.js';
import { train } from '#src/index.js';
import { bytesOf, quiet, scratchFolder } from '../support/helpers.js';
import { people, withHoles } from '../support/people.js';

const at = scratchFolder();

const DIAGNOSES = ['asthma', 'diabetes', 'gout', 'migraine', 'none'];

/** Nothing else in a row tells its diagnosis or its income. Diagnoses are equally common, or the commonest would favour members. */
function patients(count, seed) {
  const random = seededRandom(seed + 1_000_000);
  return people(count, seed).map((person, row) => ({
    ...person,
    diagnosis: DIAGNOSES[row % DIAGNOSES.length],
    income: 20_000 + 60_000 * random(),
  }));
}

const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;

/** For each row: whether its diagnosis is filled rightly, whether its income is filled nearly so, and its percentile. */
async function askAbout(forest, rows) {
  const filled = async (name) => {
    const hidden = rows.map((row) => ({ ...row, [name]: null }));
    return (await forest.fill(hidden, quiet)).records().map((row) => row[name]);
  };
  const [diagnoses, incomes] = [await filled('diagnosis'), await filled('income')];
  return {
    diagnosis: mean(rows.map(({ diagnosis }, row) => 100 * (diagnosis === diagnoses[row]))),
    income: mean(rows.map(({ income }, row) => 100 * (Math.abs(income - incomes[row]) < 6000))),
    percentile: mean((await forest.score(rows, quiet)).percentiles),
  };
}

const withSecrets = (rows, truth) =>
  rows.map((row, i) => ({ ...row, diagnosis: truth[i].diagnosis, income: truth[i].income }));

// Each case asks about 3,000 members, so chance alone parts them from strangers by about one point.
test.each([
  ['plain rows', { count: 1500, models: 2 }],
  ['rows that each stand five times', { count: 500, models: 6, copies: 5 }],
  ['rows with holes', { count: 1500, models: 2, holes: 0.15 }],
  ['50 rows', { count: 50, models: 60 }],
])(
  'a model of %s knows its members no better than strangers',
  async (_, { count, models, copies = 1, holes = 0 }) => {
    const gaps = [];
    for (let seed = 0; seed < 2 * models; seed += 2) {
      const [members, strangers] = [seed + 1, seed + 2].map((own) => {
        const whole = patients(count, own);
        return withSecrets(withHoles(whole, holes, own + 500), whole);
      });
      const forest = await train(new Array(copies).fill(members).flat(), { trees: 1, ...quiet });
      gaps.push([await askAbout(forest, members), await askAbout(forest, strangers)]);
    }
    const gapIn = (name) => mean(gaps.map(([members, strangers]) => members[name] - strangers[name]));
    for (const name of ['diagnosis', 'income', 'percentile'])
      expect.soft(Math.abs(gapIn(name)), name).toBeLessThan(4);
  },
);

test('wide rows whose columns are partly related are filled no more closely for members', async () => {
  const [count, columns] = [150, 120];
  const random = seededRandom(3);
  const draw = () =>
    Array.from({ length: count }, () => random()).map((shared) =>
      Array.from({ length: columns }, () => shared + random()),
    );
  const [members, strangers] = [draw(), draw()];
  const forest = await train(members, { trees: 1, ...quiet });
  const errorOn = async (rows) => {
    const isHidden = (place) => place % 23 === 0;
    const hidden = rows.map((row, r) => row.map((cell, c) => (isHidden(r * columns + c) ? null : cell)));
    const { data } = await forest.fill(hidden, quiet);
    return mean(rows.flat().map((cell, place) => (cell - data[place]) ** 2));
  };
  expect((await errorOn(members)) / (await errorOn(strangers))).toBeGreaterThan(0.85);
});

test("a model's file holds hardly any cell of its training rows", async () => {
  const rows = patients(3000, 1);
  await (await train(rows)).save(at('model.eforest'));
  const file = readFileSync(at('model.eforest'));
  const isStored = ({ income }) => file.includes(bytesOf(Float64Array.of(income)));
  expect(rows.slice(0, 300).filter(isStored).length).toBeLessThan(3);
});
