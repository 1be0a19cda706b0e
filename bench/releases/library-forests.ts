/** Random forests in the file formats of XGBoost, LightGBM and scikit-learn, so that no case needs Python. */
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { seededRandom } from '../../src/data/rows/drawings.js';

const NUMBERS = 6;
const CATEGORY_SIZES = [3, 12, 30];
const COLUMNS = NUMBERS + CATEGORY_SIZES.length;
const NAMES = Array.from({ length: COLUMNS }, (_, column) => `c${column}`);
const DEPTH = 7;
const LEAST_SPLIT_ROWS = 8;
/** A tenth of the numbers are 0, which XGBoost and LightGBM can be told to take for missing. */
export const SENTINEL = 0;

type Random = () => number;
type Row = number[];

interface Split {
  column: number;
  threshold: number;
  /** The categories that go left, where a set is tested. */
  members: number[] | undefined;
  missingGoesLeft: boolean;
}

/** In preorder. A leaf has no split, and -1 for its children. */
interface Node {
  split?: Split;
  left: number;
  right: number;
}

function drawRows(count: number, random: Random): Row[] {
  const cellOf = (column: number): number => {
    if (column % 2 === 0 && random() < 0.1) return Number.NaN;
    if (column >= NUMBERS) return Math.floor(CATEGORY_SIZES[column - NUMBERS]! * random());
    return random() < 0.1 ? SENTINEL : Math.round(2000 * random() - 500) / 100;
  };
  return Array.from({ length: count }, () => NAMES.map((_, column) => cellOf(column)));
}

function goesLeft(row: Row, { column, threshold, members, missingGoesLeft }: Split): boolean {
  const cell = row[column]!;
  if (Number.isNaN(cell)) return missingGoesLeft;
  return members ? members.includes(cell) : cell <= threshold;
}

function growTree(allRows: Row[], hasSets: boolean, random: Random): Node[] {
  const nodes: Node[] = [];
  const grow = (rows: Row[], depth: number): number => {
    const node: Node = { left: -1, right: -1 };
    const place = nodes.push(node) - 1;
    if (depth === DEPTH || rows.length < LEAST_SPLIT_ROWS) return place;
    const column = Math.floor(COLUMNS * random());
    const cells = [...new Set(rows.map((row) => row[column]!))].filter((cell) => !Number.isNaN(cell));
    if (cells.length < 2) return place;
    const isSet = hasSets && column >= NUMBERS;
    const split = {
      column,
      threshold: (cells[0]! + cells[1]!) / 2,
      members: isSet ? cells.slice(0, cells.length / 2).sort((a, b) => a - b) : undefined,
      missingGoesLeft: random() < 0.5,
    };
    const side = (isLeft: boolean): Row[] => rows.filter((row) => goesLeft(row, split) === isLeft);
    Object.assign(node, { split, left: grow(side(true), depth + 1), right: grow(side(false), depth + 1) });
    return place;
  };
  grow(allRows, 0);
  return nodes;
}

/** Where each list starts when they are joined, and where the last ends. */
function startsOf(lists: number[][]): number[] {
  const starts = [0];
  for (const list of lists) starts.push(starts.at(-1)! + list.length);
  return starts;
}

function xgboostFile(trees: Node[][]): string {
  const savedTree = (nodes: Node[]) => {
    const setNodes = [...nodes.keys()].filter((place) => nodes[place]!.split?.members);
    const sets = setNodes.map((place) => nodes[place]!.split!.members!);
    return {
      // XGBoost sends a set's members to the right.
      left_children: nodes.map(({ split, left, right }) => (split?.members ? right : left)),
      right_children: nodes.map(({ split, left, right }) => (split?.members ? left : right)),
      split_indices: nodes.map(({ split }) => split?.column ?? 0),
      split_conditions: nodes.map(({ split }) => split?.threshold ?? 0),
      split_type: nodes.map(({ split }) => (split?.members ? 1 : 0)),
      default_left: nodes.map(({ split }) => (split?.missingGoesLeft ? 1 : 0)),
      categories: sets.flat(),
      categories_nodes: setNodes,
      categories_segments: startsOf(sets).slice(0, -1),
      categories_sizes: sets.map((set) => set.length),
    };
  };
  const learner = {
    feature_names: NAMES,
    feature_types: NAMES.map((_, column) => (column < NUMBERS ? 'float' : 'c')),
    gradient_booster: { name: 'gbtree', model: { trees: trees.map(savedTree) } },
    learner_model_param: { num_feature: `${COLUMNS}` },
  };
  return JSON.stringify({ learner, version: [3, 0, 0] });
}

function lightgbmFile(trees: Node[][]): string {
  const [TESTS_SET, DEFAULT_LEFT, ZERO_IS_MISSING, NAN_IS_MISSING] = [1, 2, 4, 8];
  const decisionOf = ({ column, members, missingGoesLeft }: Split): number =>
    members
      ? TESTS_SET
      : (missingGoesLeft ? DEFAULT_LEFT : 0) | (column % 2 ? ZERO_IS_MISSING : NAN_IS_MISSING);
  const savedTree = (nodes: Node[], tree: number): string => {
    const [inner, leaves] = [nodes.filter((node) => node.split), nodes.filter((node) => !node.split)];
    const numberOf = (node: Node): number => (node.split ? inner.indexOf(node) : ~leaves.indexOf(node));
    const splits = inner.map((node) => node.split!);
    const sets = splits.filter((split) => split.members);
    const words = sets.map(({ members }) => [members!.reduce((bits, member) => bits + 2 ** member, 0)]);
    const fields = {
      Tree: [tree],
      num_leaves: [leaves.length],
      num_cat: [sets.length],
      split_feature: splits.map((split) => split.column),
      threshold: splits.map((split) => (split.members ? sets.indexOf(split) : split.threshold)),
      decision_type: splits.map(decisionOf),
      left_child: inner.map(({ left }) => numberOf(nodes[left]!)),
      right_child: inner.map(({ right }) => numberOf(nodes[right]!)),
      cat_boundaries: startsOf(words),
      cat_threshold: words.flat(),
    };
    return Object.entries(fields)
      .map(([key, values]) => `${key}=${values.join(' ')}\n`)
      .join('');
  };
  const infos = NAMES.map((_, column) =>
    column < NUMBERS ? '[-5:15]' : [...new Array(CATEGORY_SIZES[column - NUMBERS]).keys()].join(':'),
  );
  const header =
    `tree\nversion=v4\nmax_feature_idx=${COLUMNS - 1}\n` +
    `feature_names=${NAMES.join(' ')}\nfeature_infos=${infos.join(' ')}\n`;
  return [header, ...trees.map(savedTree), 'end of trees\n'].join('\n');
}

function sklearnFile(trees: Node[][]): string {
  const header = { format: 'eforest-scikit-learn', version: 1, columns: COLUMNS, trees: trees.length };
  const savedTree = (nodes: Node[]) => ({
    left: nodes.map(({ left }) => left),
    right: nodes.map(({ right }) => right),
    column: nodes.map(({ split }) => split?.column ?? -2),
    threshold: nodes.map(({ split }) => split?.threshold ?? -2),
    missing_left: nodes.map(({ split }) => (split?.missingGoesLeft ? 1 : 0)),
  });
  return [header, ...trees.map(savedTree)].map((line) => `${JSON.stringify(line)}\n`).join('');
}

const csvOf = (rows: Row[]): string =>
  [NAMES, ...rows].map((cells) => `${cells.join().replaceAll('NaN', '')}\n`).join('');

/** Writes a forest of each library, the rows that they grew on and new rows, and gives their paths. */
export async function writeLibraryForests(folder: string, trees: number, testRows: number) {
  const random = seededRandom(1);
  const rows = drawRows(2000, random);
  const forest = (hasSets: boolean) => Array.from({ length: trees }, () => growTree(rows, hasSets, random));
  const save = async (name: string, text: string): Promise<string> => {
    await writeFile(join(folder, name), text);
    return join(folder, name);
  };
  return {
    rows: await save('imported.csv', csvOf(rows)),
    test: await save('imported-test.csv', csvOf(drawRows(testRows, random))),
    xgboost: await save('xgboost.json', xgboostFile(forest(true))),
    lightgbm: await save('lightgbm.txt', lightgbmFile(forest(true))),
    sklearn: await save('sklearn.jsonl', sklearnFile(forest(false))),
  };
}
