/** Words for the cells that the kernels refuse. */

import { type Matrix, widthOf } from '../data/rows/matrix.js';
import type { Position } from '../engine/native.js';
import type { DecodeFault } from '../engine/tasks/codec.js';
import { EforestError } from '../errors.js';
import { LOST, type Model } from '../model/model.js';
import { treeKindOf } from '../model/trees/kinds.js';
import { dtypeOf, isFloat } from '../runtime/dtype.js';
import { columnName } from './columns.js';

const rawCell = (matrix: Matrix, { row, column }: Position): number | bigint =>
  matrix.data[row * widthOf(matrix) + column]!;

/** `firstRow` counts the rows of the stream that came before this batch. */
export function refusedValue(matrix: Matrix, cell: Position, firstRow: number): EforestError {
  const place = `Row ${firstRow + cell.row}, column ${columnName(matrix, cell.column)}`;
  const value = rawCell(matrix, cell);
  return isFloat(dtypeOf(matrix.data))
    ? new EforestError(
        'BAD_VALUE',
        `${place}: expected a finite number, or NaN for missing, but got ${value}.`,
      )
    : new EforestError('LIMIT', `${place}: integers must lie within ±2^53, but got ${value}.`);
}

export function refusedCode(model: Model, codes: Matrix, fault: DecodeFault, firstRow: number): EforestError {
  const row = firstRow + fault.row;
  if (fault.kind === 'empty') {
    return new EforestError(
      'CONTRADICTION',
      `Row ${row}: the code's leaves contradict each other about column ${columnName(model.schema, fault.column)}. ` +
        "The codes may be another model's, or damaged. --repair sets wrong entries aside.",
    );
  }
  const expected = treeKindOf(model).leavesInWords(model, fault.column);
  return new EforestError(
    'BAD_LEAF',
    `Row ${row}, tree ${fault.column}: expected ${expected}, or ${LOST[model.codeType]} for lost, ` +
      `but got ${rawCell(codes, fault)}. The codes may be another model's.`,
  );
}

export function lackOfSample({ training, isolationScorer }: Model, use: 'score' | 'fill'): EforestError {
  const cause = isolationScorer
    ? 'It is from a release that kept no training rows. Train it again.'
    : training.library
      ? 'It is imported, and so keeps no training rows. Make one that can with eforest train.'
      : 'It keeps no training rows. Train it again without --sample 0 (in the library, { sample: 0 }).';
  return new EforestError('NO_FEATURE', `This model cannot ${use} rows. ${cause}`);
}

export const missingInRotated = (matrix: Matrix, { row, column }: Position): EforestError =>
  new EforestError(
    'BAD_VALUE',
    `Row ${row}, column ${columnName(matrix, column)} is missing, but a rotated model mixes every cell into every component. Fill it first, with eforest fill.`,
  );
