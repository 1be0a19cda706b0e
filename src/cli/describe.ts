/** A model, in words. */
import { shownShape } from '../data/matrix.js';
import { counted, grouped, inBytes } from '../errors.js';
import type { Info } from '../forest/info.js';
import { tabulate } from './terminal.js';

const METHODS = {
  random: 'completely random',
  classify: 'a random forest on classes',
  regress: 'a random forest on numbers',
};

export function describeModel(info: Info): string {
  const { schema, training } = info;
  const intact = info.leaves.filter((leaves) => leaves > 0).sort((a, b) => a - b);
  const lost = info.trees - intact.length;
  const [fewest, most] = [grouped(intact[0]!), grouped(intact.at(-1)!)];
  const limits = [
    `seed ${training.seed}`,
    training.maxDepth !== null && `depth at most ${training.maxDepth}`,
    training.minLeaf > 1 && `at least ${training.minLeaf} rows a leaf`,
    training.rowsPerTree !== null && `${counted(training.rowsPerTree, 'row')} a tree`,
  ];
  return tabulate([
    ['row', `${shownShape(schema.shape)} of ${schema.dtype}, ${counted(info.rowBytes, 'byte')}`],
    [
      'code',
      `${grouped(info.trees)} of ${info.codeType}, ${counted(info.codeBytes, 'byte')}; ${info.lost} means lost`,
    ],
    [
      'trees',
      `${grouped(info.trees)}, ${METHODS[training.method]}${lost > 0 ? `; ${grouped(lost)} lost to damage` : ''}`,
    ],
    ['leaves', `${fewest === most ? most : `${fewest} to ${most}`} in each tree`],
    ['trained on', [counted(training.rows, 'row'), ...limits].filter(Boolean).join(', ')],
    ['memory', inBytes(info.modelBytes)],
    ['fingerprint', info.fingerprint],
  ]);
}
