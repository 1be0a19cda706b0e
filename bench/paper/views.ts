/** Trials as the columns, labels and plots that several cases show. */
import { rowCount, widthOf } from '../../src/data/rows/matrix.js';
import { grouped } from '../../src/wording.js';
import type { Cell, Column, Scatter } from '../report/report.js';
import type { DataSet } from './data/data-sets.js';
import { PAPER } from './methods/forests.js';
import type { Method } from './methods/method.js';
import type { Trial } from './trial-runner.js';

export const SQUARED_ERROR = 'mean squared error';

/** A size is exact, so it is text: a figure would be rounded to three digits. */
export const bytesCell = (bytes: number): Cell => grouped(Math.round(bytes));

export const COST_COLUMNS: Column[] = [
  { title: 'code bytes' },
  { title: 'training', unit: 's', compared: true },
];

export const costCells = ({ codeBytes, trainSeconds }: Pick<Trial, 'codeBytes' | 'trainSeconds'>): Cell[] => [
  bytesCell(codeBytes),
  { value: trainSeconds },
];

export const variantName = (variant: string): string =>
  ({ [PAPER]: "paper's decoder", auto: '8-bit' })[variant] ?? variant;

export const labelOf = ({ method, variant }: { method: Method; variant: string }): string =>
  method.variants.length > 1 ? `${method.name}, ${variantName(variant)}` : method.name;

export const sizeText = ({ name, training, test }: DataSet): string =>
  `${name} has ${grouped(rowCount(training))} training rows and ${grouped(rowCount(test))} test rows, of ` +
  `${grouped(widthOf(test))} columns.`;

export const errorAgainstBytes = (data: DataSet, error: string, trials: readonly Trial[]): Scatter => ({
  kind: 'scatter',
  title: `${data.name}: error against the code's size`,
  x: { title: 'code bytes', log: true },
  y: { title: error, log: true },
  points: trials.map(({ method, variant, codeBytes, error }) => ({
    series: method.family,
    variant: variantName(variant),
    x: codeBytes,
    y: error,
  })),
  landmark: { x: data.test.data.byteLength / rowCount(data.test), label: 'the row itself' },
});
