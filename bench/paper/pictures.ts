/** Decoded images under their originals. */
import { encodeImage } from '../../src/data/images/write.js';
import type { Matrix } from '../../src/index.js';
import { firstRows } from '../data.js';
import type { Grid } from '../report/report.js';
import { numberText } from '../report/tables.js';
import { strip } from './data/pixels.js';

export const PICTURE_ROWS = 10;
const GAP = 1;

export interface Shown {
  label: string;
  sample: Matrix;
  /** Over all rows, not only those that are shown. */
  error?: number;
}

export async function gridOf(title: string, originals: Matrix, shown: readonly Shown[]): Promise<Grid> {
  const all: Shown[] = [{ label: 'original', sample: originals }, ...shown];
  const strips = all.map(async ({ label, sample, error }) => ({
    label,
    remark: error === undefined ? '' : `error ${numberText(error)}`,
    png: (await encodeImage(strip(firstRows(sample, PICTURE_ROWS), GAP), 0, 'png')).toString('base64'),
  }));
  return { title, strips: await Promise.all(strips) };
}
