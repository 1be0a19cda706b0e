/** Words for the cells that the kernels refuse. */

import { type Matrix, widthOf } from '../data/rows/matrix.js';
import type { Position } from '../engine/native.js';
import type { DecodeFault } from '../engine/tasks/codec.js';
import { EforestError } from '../errors.js';
import { LOST, learntRowsOf, type Model } from '../model/model.js';
import { estimatorKindOf } from '../model/parts/estimators.js';
import { treeKindOf } from '../model/trees/kinds.js';
import { dtypeOf, isFloat } from '../runtime/dtype.js';
import { columnAt } from './columns.js';

const rawCell = (matrix: Matrix, { row, column }: Position): number | bigint =>
  matrix.data[row * widthOf(matrix) + column]!;

/** `firstRow` counts the rows of the stream that came before this batch. */
export function refusedValue(matrix: Matrix, cell: Position, firstRow: number): EforestError {
  const place = { row: firstRow + cell.row, column: columnAt(matrix, cell.column) };
  const value = rawCell(matrix, cell);
  return isFloat(dtypeOf(matrix.data))
    ? new EforestError('BAD_VALUE', `expected a finite number, or NaN for missing, but got ${value}.`, place)
    : new EforestError('LIMIT', `integers must lie within ±2^53, but got ${value}.`, place);
}

export function refusedCode(model: Model, codes: Matrix, fault: DecodeFault, firstRow: number): EforestError {
  const row = firstRow + fault.row;
  const remedies = [{ option: 'repair', value: true, effect: 'to set wrong entries aside' }];
  if (fault.kind === 'empty') {
    return new EforestError(
      'CONTRADICTION',
      "the code's leaves contradict each other. The codes may be another model's, or damaged.",
      { row, column: columnAt(model.schema, fault.column), remedies },
    );
  }
  const expected = treeKindOf(model).leavesInWords(model, fault.column);
  return new EforestError(
    'BAD_LEAF',
    `for tree ${fault.column}, expected ${expected}, or ${LOST[model.codeType]} for lost, ` +
      `but got ${rawCell(codes, fault)}. The codes may be another model's, or damaged.`,
    { row, ...(estimatorKindOf(model).isRedundant && { remedies }) },
  );
}

export function checkPredicts(model: Model, use: 'score' | 'fill'): void {
  if (learntRowsOf(model) > 0) return;
  const cause = model.isolationScorer
    ? 'It is from a release that could not. Train it again.'
    : model.training.library
      ? 'It is imported, and so has learnt from no rows. Train one that can.'
      : 'It was trained with a sample of 0, or has lost its predictors to damage. Train it again.';
  throw new EforestError('NO_FEATURE', `This model cannot ${use} rows. ${cause}`);
}

export const missingInRotated = (matrix: Matrix, { row, column }: Position): EforestError =>
  new EforestError(
    'BAD_VALUE',
    'the cell is missing, but a rotated model mixes every cell into every component. Fill it first.',
    { row, column: columnAt(matrix, column) },
  );
