/** Checks a call's options for what only the types would catch, so that plain JavaScript is told too. */
import { closestMatch } from 'leven';
import { EforestError, emitWarning, type Warning, warningOf } from '../errors.js';
import { shown } from '../wording.js';
import type { WorkOptions } from './context.js';

const WORK = ['pool', 'signal', 'onProgress', 'onWarning'] as const;
const ROWS = ['id', 'ignore', 'badCells', 'dateOrder', 'decimal'] as const;
const COLUMNS = [...ROWS, 'types', 'target', 'missing'] as const;
const FILES = [
  'format',
  'schema',
  'codes',
  'encoding',
  'delimiter',
  'header',
  'skipLines',
  'resize',
  'sheet',
  'keepsAll',
] as const;
const TREES = [
  'trees',
  'method',
  'bytes',
  'rotate',
  'refine',
  'sample',
  'seed',
  'maxDepth',
  'minLeaf',
  'rowsPerTree',
] as const;

const OPTIONS = {
  train: [...TREES, 'labels', 'task', ...COLUMNS, ...WORK],
  importForest: ['data', 'missing', 'trees', ...ROWS, ...WORK],
  load: ['salvage', ...WORK],
  encode: [...ROWS, ...WORK],
  decode: ['value', 'repair', 'fingerprint', ...WORK],
  rules: ['paths', 'fingerprint', ...WORK],
  score: [...ROWS, ...WORK],
  fill: ['mask', ...ROWS, ...WORK],
  index: [...ROWS, ...WORK],
  similar: ['k', ...ROWS, ...WORK],
  evaluate: ['value', 'keep', 'onBatch', ...ROWS, ...WORK],
  read: [...FILES, ...COLUMNS, 'pool', 'signal', 'onWarning'],
  readBatches: ['batchRows', ...FILES, ...COLUMNS, ...WORK],
  write: ['format', 'codes', 'fingerprint', 'pool', 'signal', 'onWarning'],
  createPool: ['workers', 'isa'],
} as const;
const INTERNAL = [
  'into',
  'mostBytes',
  'leastPoolCells',
  'lowPriority',
  'areLabels',
  'onLayout',
  'onFingerprint',
  'order',
] as const;

type Call = keyof typeof OPTIONS;
type Known = (typeof OPTIONS)[Call][number] | (typeof INTERNAL)[number];

/** Programs give one object to several calls, so an option of any call passes in all. */
const KNOWN = new Set<string>([...Object.values(OPTIONS).flat(), ...INTERNAL]);

const isFunction = (value: unknown): boolean => typeof value === 'function';

const KINDS: Record<string, [expected: string, fits: (value: Record<string, unknown>) => boolean]> = {
  pool: ['a pool, such as createPool({ workers: 4 }),', ({ run }) => isFunction(run)],
  signal: ['an AbortSignal', ({ throwIfAborted }) => isFunction(throwIfAborted)],
  onProgress: ['a function', isFunction],
  onWarning: ['a function', isFunction],
  onBatch: ['a function', isFunction],
};

function adviceOn(call: Call, name: string): string {
  if (name === 'workers') return 'Give pool: createPool({ workers }).';
  // Names that differ in over half of their letters are alike only by chance.
  const nearest = closestMatch(name, OPTIONS[call], { maxDistance: Math.floor(name.length / 2) });
  return nearest ? `Did you mean ${shown(nearest)}?` : `It takes ${OPTIONS[call].join(', ')}.`;
}

function* unknownOptions(call: Call, options: WorkOptions): Generator<Warning> {
  for (const [name, value] of Object.entries(options)) {
    const lacksPool = name === 'workers' && call !== 'createPool' && !options.pool;
    if (value === undefined || (KNOWN.has(name) && !lacksPool)) continue;
    const reason = `${call} has no option ${shown(name)}, and ignores it. ${adviceOn(call, name)}`;
    yield warningOf('UNKNOWN_OPTION', reason);
  }
}

/** A call does not compile if its type of options has a name that is not listed above. */
export function checkOptions<Options extends object>(
  call: Call,
  options: Options & Record<Exclude<keyof Options, Known>, never>,
): void {
  if (options === null || typeof options !== 'object')
    throw new EforestError(
      'BAD_OPTION',
      `Expected an object of options for ${call}, but got ${shown(options)}.`,
    );
  const { onWarning } = options as WorkOptions;
  for (const [name, [expected, fits]] of Object.entries(KINDS)) {
    const value = Object(options)[name];
    if (value === undefined || value === null || fits(value)) continue;
    throw new EforestError('BAD_OPTION', `Expected ${expected} for ${name}, but got ${shown(value)}.`);
  }
  for (const warning of unknownOptions(call, options)) (onWarning ?? emitWarning)(warning);
}
