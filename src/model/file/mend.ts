/** Makes one whole catalogue of two copies that are damaged in different places. */
import { allocateBytes, copyBytes, sliceBytes } from '../../runtime/memory.js';
import { endOfSection, type Sections, unpackSections } from './sections.js';

/** Differences that lie closer than a disk's block are taken for one place of damage. */
const BLOCK_BYTES = 4096;
/** The search doubles with each place in a section. */
const MOST_PLACES = { inAll: 64, inSection: 10 };

type Place = { begin: number; end: number };

function placesThatDiffer(head: DataView, tail: DataView): Place[] {
  const places: Place[] = [];
  for (let at = 0; at < head.byteLength; at++) {
    if (head.getUint8(at) === tail.getUint8(at)) continue;
    const last = places.at(-1);
    if (last && at - last.end < BLOCK_BYTES) last.end = at + 1;
    else places.push({ begin: at, end: at + 1 });
  }
  return places;
}

/** Wherever the copies differ, one of them is right, and the section's checksum tells which. */
export function mendSections(head: DataView, tail: DataView): Sections | undefined {
  if (head.byteLength !== tail.byteLength) return undefined;
  const places = placesThatDiffer(head, tail);
  if (places.length > MOST_PLACES.inAll) return undefined;
  const mended = allocateBytes(head.byteLength);
  copyBytes(head, mended, 0);

  const mendSection = (at: number): number | undefined => {
    const next = places.filter(({ end }) => end > at).slice(0, MOST_PLACES.inSection);
    for (let fromTail = 0; fromTail < 2 ** next.length; fromTail++) {
      for (const [bit, { begin, end }] of next.entries())
        copyBytes(sliceBytes(fromTail & (1 << bit) ? tail : head, begin, end), mended, begin);
      const end = endOfSection(mended, at);
      if (end !== undefined) return end;
    }
    return undefined;
  };

  let at: number | undefined = 0;
  while (at !== undefined && at < mended.byteLength) at = endOfSection(mended, at) ?? mendSection(at);
  return unpackSections(mended);
}
