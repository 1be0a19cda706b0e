/** What python/eforest_export.py writes. A value goes left if float32(x) <= the threshold. */
import { counted, grouped } from '../../../wording.js';
import { namedColumns } from '../columns.js';
import {
  badForest,
  countIn,
  cutOff,
  damaged,
  type Fields,
  fieldsOf,
  integersOf,
  listOf,
  oppositeFlagsOf,
  thresholdOf,
} from '../fields.js';
import { lastRoundedAtMost, lastRoundedBelow } from '../float32.js';
import type { LibraryForest, LibraryOptions, LibraryTree } from '../library-forest.js';
import { checkColumnCount, treesToKeep } from '../limits.js';
import { parseJson } from '../text.js';

const VERSION = 1;

function readTree(tree: Fields, name: string): LibraryTree {
  const left = integersOf(tree.left, `left of ${name}`);
  const { length } = left;
  if (length === 0) throw damaged(`${name} has no nodes`);
  const thresholds = listOf(tree.threshold, `threshold of ${name}`, length);
  const cut = new Float64Array(length);
  for (let node = 0; node < length; node++) {
    if (left[node] === -1) continue;
    const threshold = thresholds[node] === 'inf' ? Number.POSITIVE_INFINITY : thresholds[node];
    cut[node] = lastRoundedAtMost(thresholdOf(threshold, name));
  }
  return {
    left,
    right: integersOf(tree.right, `right of ${name}`, { length }),
    firstLeaf: 0,
    column: integersOf(tree.column, `column of ${name}`, { length }),
    cut,
    sets: new Map(),
    missingGoesRight: oppositeFlagsOf(tree.missing_left, `missing_left of ${name}`, length),
  };
}

export async function loadSklearn(
  lines: AsyncGenerator<string>,
  options: LibraryOptions,
): Promise<LibraryForest> {
  const header = fieldsOf(parseJson((await lines.next()).value, 'its first line'));
  const version = countIn(header.version, 'version');
  if (version !== VERSION) {
    throw badForest(
      `The export has version ${version}, but this eforest reads version ${VERSION}. ` +
        'Upgrade eforest, or export again with the eforest_export.py that came with this one.',
    );
  }
  const columns = namedColumns(checkColumnCount(countIn(header.columns, 'columns')), header.names);
  const promised = countIn(header.trees, 'trees');
  const kept = treesToKeep(promised, options);
  const trees: LibraryTree[] = [];
  let count = 0;
  for await (const line of lines) {
    if (line === '') continue;
    if (count === promised)
      throw damaged(`it has more than the ${counted(promised, 'tree')} of its first line`);
    const name = `tree ${grouped(count++)}`;
    if (trees.length < kept) trees.push(readTree(fieldsOf(parseJson(line, name)), name));
  }
  if (count < promised) throw cutOff(`it has ${grouped(count)} of its ${counted(promised, 'tree')}`);
  return { library: 'scikit-learn', columns, trees, belowCategory: lastRoundedBelow, warnings: [] };
}
