/** A model, in words. */
import { symbolsOf } from '../data/cells/amounts.js';
import { shownShape } from '../data/rows/matrix.js';
import type { TableSchema } from '../data/rows/schema.js';
import type { Info } from '../forest/info.js';
import { tabulate } from '../terminal/output.js';
import { counted, grouped, inBytes, shown } from '../wording.js';

function trainedOn({ rows, seed, maxDepth, minLeaf, rowsPerTree }: Info['training']): string[] {
  const facts = [
    counted(rows, 'row'),
    `seed ${seed}`,
    maxDepth !== null && `depth at most ${maxDepth}`,
    minLeaf > 1 && `at least ${minLeaf} rows a leaf`,
    rowsPerTree !== null && `${counted(rowsPerTree, 'row')} a tree`,
  ];
  return ['trained on', facts.filter(Boolean).join(', ')];
}

const valuesFrom = ({ rows }: Info['training']): string[] => [
  'values from',
  rows > 0 ? counted(rows, 'row') : 'the thresholds alone; --data gives better ones',
];

const METHOD_NAMES = {
  oblivious: 'oblivious',
  random: 'completely random',
  classify: 'a random forest on classes',
  regress: 'a random forest on numbers',
  compact: 'compact',
  imported: 'imported',
};

const SHOWN_COLUMNS = 60;
const SHOWN_LABELS = 4;

function describeColumns({ columns, ids, origin }: TableSchema, { ranges }: Info): string {
  const symbols = symbolsOf(origin);
  const lines = columns.slice(0, SHOWN_COLUMNS).map((column, c) => {
    const { lowest, highest, missingRows, role = '', base } = ranges![c]!;
    const symbol = symbols.get(column.name);
    let values = lowest === null ? '' : `${lowest} to ${highest}${symbol ? `, in ${symbol}` : ''}`;
    if (column.kind === 'category') {
      const more = column.labels.length - SHOWN_LABELS;
      values =
        column.labels.slice(0, SHOWN_LABELS).map(shown).join(', ') +
        (more > 0 ? ` and ${grouped(more)} more` : '');
    }
    return [
      column.name,
      column.kind,
      base === undefined ? role : `distance from ${base}`,
      missingRows > 0 ? grouped(missingRows) : '',
      values,
    ];
  });
  const rest = columns.length - lines.length;
  const table = tabulate([
    ['column', 'kind', 'role', 'missing', 'values'],
    ...ids.map((name) => [name, 'id']),
    ...lines,
  ]);
  return rest > 0 ? `${table}\nand ${grouped(rest)} more, which info --json lists` : table;
}

export function describeModel(info: Info): string {
  const { schema, training } = info;
  const intact = info.leaves.filter((leaves) => leaves > 0).sort((a, b) => a - b);
  const lost = info.trees - intact.length;
  const [fewest, most] = [grouped(intact[0]!), grouped(intact.at(-1)!)];
  const stillHeld = info.keptRows > 0 ? ', which it holds until it is saved again' : '';
  const row =
    schema.kind === 'table'
      ? counted(info.columns, 'column')
      : `${shownShape(schema.shape)} of ${schema.dtype}, ${counted(info.rowBytes, 'byte')}`;
  const summary = tabulate([
    ['row', row],
    [
      'code',
      `${grouped(info.trees)} of ${info.codeType}, ${counted(info.codeBytes, 'byte')}; ${info.lost} means lost`,
    ],
    [
      'trees',
      `${grouped(info.trees)}, ${METHOD_NAMES[training.method]}${info.rotated ? ' and rotated' : ''}${training.library ? ` from ${training.library}` : ''}${lost > 0 ? `; ${grouped(lost)} lost to damage` : ''}`,
    ],
    [
      'leaves',
      `${fewest === most ? most : `${fewest} to ${most}`}${training.method === 'oblivious' ? ' numbers' : ''} in each tree`,
    ],
    training.method === 'imported' ? valuesFrom(training) : trainedOn(training),
    ...(info.fills ? [['score and fill', `from ${counted(info.learntRows, 'row')}${stillHeld}`]] : []),
    ['best value', info.refined ? 'refined' : 'mean'],
    ['memory', inBytes(info.modelBytes)],
    ['fingerprint', info.fingerprint],
  ]);
  return schema.kind === 'table' ? `${describeColumns(schema, info)}\n\n${summary}` : summary;
}
