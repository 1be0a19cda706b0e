import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pythonOf } from '#bench/peers/peer.js';
import { ROOT, run, scratchFolder } from '../support/helpers.js';
import { lacksPython } from '../support/needs.js';

const at = scratchFolder();

// The tests' scikit-learn is older than 1.10, so its trees are given the attributes by which that one marks categories.
const SCRIPT = `
from eforest_export import export
from sklearn.ensemble import RandomForestRegressor

for name, value in [("is_categorical_", [False, True]), ("categorical_features", [1]), ("is_categorical_", None)]:
    forest = RandomForestRegressor(2).fit([[0, 0], [1, 1]], [0, 1])
    setattr(forest.estimators_[1], name, value)
    try:
        export(forest, "exported" if value is None else "refused")
    except TypeError as error:
        print(error)
`;

test.skipIf(lacksPython())('the exporter refuses categorical splits, and writes nothing', async () => {
  const env = { ...process.env, PYTHONPATH: join(ROOT, 'python') };
  const { out } = await run(pythonOf('sklearn'), ['-B', '-c', SCRIPT], { cwd: at(), env });
  expect(out.match(/categorical splits cannot be exported/g)).toHaveLength(2);
  expect([existsSync(at('refused')), existsSync(at('exported'))]).toEqual([false, true]);
});
