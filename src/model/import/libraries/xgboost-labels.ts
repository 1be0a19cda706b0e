/** The category labels that XGBoost saves since 3.1, in `cats.enc`. */
import { isAscii, isUtf8 } from 'node:buffer';
import type { Warning } from '../../../errors.js';
import { labelsOf, unreadLabels } from '../columns.js';
import { damaged, fieldsOf, integersOf, isList, listOf } from '../fields.js';
import type { LibraryColumn } from '../library-forest.js';

/** By XGBoost's number for the type. UBJSON stores these as signed. */
const UNSIGNED_BITS = new Map<unknown, number>([
  [12, 16],
  [14, 32],
  [16, 64],
]);

/** Earlier versions may count offsets in characters and then drop the last bytes. */
function countsBytes(version: unknown): boolean {
  const [major, minor] = isList(version) ? Array.from(version) : [];
  return typeof major === 'number' && typeof minor === 'number' && (major > 3 || (major === 3 && minor >= 4));
}

function textLabels(offsets: Int32Array, bytes: Buffer, version: unknown): string[] | undefined {
  if (offsets[0] !== 0 || offsets.at(-1) !== bytes.length) return undefined;
  if (offsets.some((offset, at) => at > 0 && offset < offsets[at - 1]!)) return undefined;
  if (!isAscii(bytes) && !countsBytes(version)) return undefined;
  const parts = Array.from(offsets.subarray(1), (end, at) => bytes.subarray(offsets[at], end));
  return parts.every((part) => isUtf8(part)) ? labelsOf(parts.map(String)) : undefined;
}

function numberLabels(values: ArrayLike<unknown>, type: unknown): string[] | undefined {
  const bits = UNSIGNED_BITS.get(type);
  const unsigned = (value: unknown): unknown =>
    bits !== undefined && typeof value === 'number' && value < 0 ? value + 2 ** bits : value;
  return labelsOf(Array.from(values, unsigned));
}

export function addLabels(columns: LibraryColumn[], cats: unknown, version: unknown): Warning[] {
  const encodings = listOf(fieldsOf(cats).enc ?? [], 'cats.enc');
  if (encodings.length === 0) return [];
  if (encodings.length !== columns.length) throw damaged('cats.enc does not have one entry for each column');
  const unread: number[] = [];
  for (const [at, column] of columns.entries()) {
    const { offsets, values, type } = fieldsOf(encodings[at]);
    const list = listOf(values, 'the values in cats.enc');
    const starts = offsets === undefined ? undefined : integersOf(offsets, 'the offsets in cats.enc');
    if (list.length === 0 && (starts?.length ?? 0) <= 1) continue;
    if (column.isCategory && starts !== undefined) {
      const bytes = integersOf(list, 'the values in cats.enc', { least: -128, most: 255 });
      column.labels = textLabels(starts, Buffer.from(Uint8Array.from(bytes)), version);
    } else if (column.isCategory) {
      column.labels = numberLabels(list, type);
    }
    if (column.labels === undefined) unread.push(at);
  }
  return unreadLabels(columns, unread);
}
