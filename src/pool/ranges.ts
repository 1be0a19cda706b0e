export interface Range {
  begin: number;
  end: number;
}

export const sizeOf = (range: Range): number => range.end - range.begin;

/** At most `parts` ranges of nearly one size, none empty, that begin at multiples of `unit`. */
export function splitEvenly(count: number, parts: number, unit = 1): Range[] {
  const units = Math.ceil(count / unit);
  const length = Math.min(Math.ceil(parts), units);
  const edge = (part: number): number => Math.min(Math.floor((units * part) / length) * unit, count);
  return Array.from({ length }, (_, part) => ({ begin: edge(part), end: edge(part + 1) }));
}

/** A tile for each of so many things. */
export const singly = (count: number): Range[] => splitEvenly(count, count);

/**
 * Large ranges first, which cost the least to set up, and ever smaller ones at the end, so that
 * all workers finish together.
 */
export function splitTapering(count: number, workers: number, least: number, most: number): Range[] {
  const ranges: Range[] = [];
  for (let begin = 0; begin < count; ) {
    const share = workers === 1 ? most : Math.min((count - begin) / (2 * workers), most);
    const end = Math.min(begin + Math.ceil(Math.max(share, least)), count);
    ranges.push({ begin, end });
    begin = end;
  }
  return ranges;
}
