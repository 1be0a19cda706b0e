import { expect, test } from 'vitest';
import { lengthened, predict } from '#bench/cluster/prediction.js';

const JOB = {
  rows: 60_000,
  trees: 1000,
  setUp: 0,
  eachTree: 0.04,
  submitting: { eachShard: 0, eachTree: 0 },
  inputBytes: 0,
  treeBytes: 0,
};
const LONG = lengthened(JOB, 3600);

test('the long job takes one machine an hour, and ten a tenth of that if nothing else costs', () => {
  expect(LONG.rows).toBe(864_000);
  expect(predict(LONG, 1).total).toBeCloseTo(3600, -1);
  expect(predict(LONG, 10).speedUp).toBeCloseTo(10, 0);
});

test('sending the rows adds to growing, while the submitter works beside it', () => {
  const { growing } = predict(LONG, 10);
  expect(predict({ ...LONG, inputBytes: 1.25e9 }, 10).total).toBeCloseTo(growing + 10);
  const withSubmitter = (eachTree) => predict({ ...LONG, submitting: { eachShard: 0, eachTree } }, 10).total;
  expect([0.001, 0.01].map(withSubmitter)).toEqual([growing, 1000]);
});
