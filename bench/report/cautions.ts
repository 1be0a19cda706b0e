/** Why a section's figures should not be trusted. */
import type { Figure, Section } from './report.js';

/** Of all cores. */
const BUSY_SHARE = 0.1;
/** From the least to the greatest round, against the median. */
const WIDE_SPREAD = 0.3;
/** Among many figures, a few always meet one bad round. */
const TOLERATED_SHARE = 0.25;

const percent = (share: number): string => `${Math.round(100 * share)}%`;

const isRepeated = (cell: string | Figure): cell is Required<Figure> =>
  typeof cell !== 'string' && (cell.runs ?? 1) > 1;

/** `othersShare` is what other programs took of the machine while the section was measured. */
export function cautionsFor({ tables }: Pick<Section, 'tables'>, othersShare: number): string[] {
  const figures = tables.flatMap(({ rows }) => rows.flat()).filter(isRepeated);
  const wide = figures.filter(({ value, low, high }) => high - low > WIDE_SPREAD * Math.abs(value));
  const cautions: string[] = [];
  if (figures.length > 0 && othersShare > BUSY_SHARE)
    cautions.push(
      `The machine was busy: other programs took ${percent(othersShare)} of it. Run again when it is idle.`,
    );
  if (wide.length > TOLERATED_SHARE * figures.length) {
    cautions.push(
      `The spread is too wide to trust: ${wide.length} of ${figures.length} figures moved by over ` +
        `${percent(WIDE_SPREAD)} between rounds. More --minutes steady the medians.`,
    );
  }
  return cautions;
}
