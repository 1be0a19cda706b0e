/** Turns the sums of a comparison into figures. */

import type { ColumnKind } from '../../data/rows/table.js';
import type { ErrorSums } from '../../engine/tasks/compare.js';
import { share } from '../../runtime/memory.js';
import type { PreparedModel } from '../prepared-model.js';

/** A figure is `null` where the rows do not define it. */
export interface ColumnEvaluation {
  name: string;
  kind: ColumnKind;
  /** Accuracy for categories and booleans, else max(0, R²). `null` if the column does not vary. */
  fit: number | null;
  /** The root mean squared error, in the column's own unit. Not for categories and booleans. */
  rmse: number | null;
  /** The greatest error of any cell, in that unit. */
  worstError: number | null;
  /** The share of the cells that came back exactly, missing ones included. */
  exact: number | null;
}

export interface Metrics {
  /** The mean squared error over the numbers and integers that are present. */
  mse: number | null;
  /** The greatest error of any of those. */
  worstError: number | null;
  /** 1 minus the mean fit of the columns that vary in these rows. */
  distortion: number | null;
  /** For a table. */
  columns?: ColumnEvaluation[];
  /** For a matrix: the greatest error in each column. */
  worstErrors?: (number | null)[];
}

export type Frame = { origin: Float64Array; unit: Float64Array };

const total = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0);

/** For each column, the median training value, and a power of two that keeps its squares finite. */
export function frameOf({ picking: { binning, tallies, totals } }: PreparedModel): Frame {
  const origin = binning.lowest.map((lowest, column) => {
    const [begin, end] = [tallies.tallyStart[column]!, tallies.tallyStart[column + 1]!];
    const half = totals.rowsBefore[column + end]! / 2;
    for (let i = begin; i < end; i++) {
      if (totals.rowsBefore[column + i + 1]! >= half) return tallies.tallyMean[i]!;
    }
    return lowest || 0;
  });
  const unit = binning.lowest.map((lowest, column) => {
    const halfRange = binning.highest[column]! / 2 - lowest / 2;
    const isExtreme = halfRange > 1e100 || (halfRange < 1e-100 && halfRange > 1e-300);
    return isExtreme ? 2 ** -Math.ceil(Math.log2(halfRange)) : 1;
  });
  return { origin: share(origin), unit: share(unit) };
}

export function metricsOf(
  { model, columnList }: PreparedModel,
  sums: ErrorSums,
  { unit }: Frame,
  rows: number,
): Metrics {
  const columns = columnList.map(({ name, kind }, c): ColumnEvaluation => {
    const [present, error] = [sums.get('present', c), sums.get('squaredError', c)];
    const varies = sums.get('least', c) < sums.get('greatest', c);
    const exact = rows > 0 ? sums.get('exact', c) / rows : null;
    if (kind === 'category' || kind === 'boolean') {
      return {
        name,
        kind,
        fit: varies || (present > 0 && present < rows) ? exact : null,
        rmse: null,
        worstError: null,
        exact,
      };
    }
    const spread = sums.get('squares', c) - sums.get('sum', c) ** 2 / present;
    const fit = error < spread ? 1 - error / spread : Number(error === 0);
    return {
      name,
      kind,
      fit: varies ? fit : null,
      rmse: present > 0 ? Math.sqrt(error / present) / unit[c]! : null,
      worstError: present > 0 ? sums.get('worstError', c) / unit[c]! : null,
      exact,
    };
  });
  const numbers = [...columns.keys()].filter(
    (c) => columns[c]!.kind === 'number' || columns[c]!.kind === 'integer',
  );
  const cells = total(numbers.map((c) => sums.get('present', c)));
  const fits = columns.flatMap(({ fit }) => fit ?? []);
  return {
    mse:
      cells > 0 ? total(numbers.map((c) => sums.get('squaredError', c) / cells / unit[c]! / unit[c]!)) : null,
    worstError:
      cells > 0 ? numbers.reduce((worst, c) => Math.max(worst, columns[c]!.worstError ?? 0), 0) : null,
    distortion: fits.length > 0 ? 1 - total(fits) / fits.length : null,
    ...(model.schema.kind === 'table'
      ? { columns }
      : { worstErrors: columns.map(({ worstError }) => worstError) }),
  };
}
