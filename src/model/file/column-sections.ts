/** The sections of some columns' cuts and tallies. Those of a rotation's components have a prefix. */
import type { Model } from '../model.js';
import { CUT_ARRAYS, TALLY_ARRAYS } from '../parts/binning.js';
import { type NamedArrays, pickArrays, readArrays, sectionOf } from './arrays.js';
import { narrowed, widened } from './narrow.js';
import type { Sections } from './sections.js';

type Columns = Pick<Model, 'binning' | 'tallies'>;

export const ROTATED = 'rotated.';

const COLUMN_ARRAYS = { ...CUT_ARRAYS, ...TALLY_ARRAYS };
/** The arrays that may be stored in a narrower type, by what they have an entry for. */
const NARROWED = {
  column: ['binCount', 'missingRows', 'lowest', 'highest', 'scale'],
  cut: ['cuts'],
  tally: ['tallyStep', 'tallyRows', 'tallyMean'],
} as const;

export const columnArrays = ({ binning, tallies }: Columns, prefix = ''): NamedArrays =>
  pickArrays(COLUMN_ARRAYS, { ...binning, ...tallies }).map(([name, array]) => [prefix + name, array]);

export function narrowColumns(sections: Sections, { binning, tallies }: Columns, prefix = ''): void {
  const arrays = { ...binning, ...tallies };
  for (const name of Object.values(NARROWED).flat()) sections.set(prefix + name, narrowed(arrays[name]));
}

export function readColumns(stored: Sections, prefix = ''): Columns {
  const sections: Sections = new Map(
    Object.keys(COLUMN_ARRAYS).map((name) => [name, sectionOf(stored, prefix + name)]),
  );
  const { domain, cutStart, tallyStart } = readArrays(sections, {
    domain: 'uint8',
    cutStart: 'uint32',
    tallyStart: 'uint32',
  });
  const counts = { column: domain.length, cut: cutStart.at(-1) ?? 0, tally: tallyStart.at(-1) ?? 0 };
  for (const each of ['column', 'cut', 'tally'] as const) {
    for (const name of NARROWED[each])
      sections.set(name, widened(sections.get(name)!, COLUMN_ARRAYS[name], counts[each]));
  }
  return { binning: readArrays(sections, CUT_ARRAYS), tallies: readArrays(sections, TALLY_ARRAYS) };
}
