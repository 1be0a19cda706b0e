/** The cells that follow the header of an .npy or IDX file. */
import { EforestError } from '../../errors.js';
import { bytesPer, type Dtype, type TypedArray, viewAs } from '../../runtime/dtype.js';
import { allocate, copyBytes, pieces, sliceBytes } from '../../runtime/memory.js';
import type { Source } from '../../runtime/source.js';
import { counted } from '../../wording.js';
import { checkShape, type Matrix, product, shownShape } from '../rows/matrix.js';
import { stretchesOf } from '../rows/work.js';
import { type BatchSize, rowsIn } from './format.js';

/** Node has no array for float16, so it is read as float32. */
export type StoredDtype = Dtype | 'float16';

export interface RawLayout {
  dtype: StoredDtype;
  shape: number[];
  headerBytes: number;
  bigEndian: boolean;
  fortranOrder: boolean;
}

export function swapBytes(data: TypedArray): void {
  const swap = ({ 2: 'swap16', 4: 'swap32', 8: 'swap64' } as const)[data.BYTES_PER_ELEMENT];
  if (swap === undefined) return;
  for (const piece of pieces(data)) Buffer.from(piece.buffer, piece.byteOffset, piece.length)[swap]();
}

export const carrierOf = (dtype: StoredDtype): Dtype => (dtype === 'float16' ? 'uint16' : dtype);

export function widenHalves(halves: TypedArray): Float32Array {
  const floats = allocate('float32', halves.length);
  for (let i = 0; i < floats.length; i++) {
    const bits = halves[i] as number;
    const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023];
    let size = exponent === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (exponent - 25);
    if (exponent === 31) size = fraction === 0 ? Number.POSITIVE_INFINITY : Number.NaN;
    floats[i] = bits & 0x8000 ? -size : size;
  }
  return floats;
}

const describe = ({ shape, dtype }: RawLayout): string => `${shownShape(shape)} values of ${dtype}`;

const cutOff = (layout: RawLayout, bytes: number): EforestError =>
  new EforestError(
    'BAD_FORMAT',
    `The file is cut off: its header claims ${describe(layout)}, which take ${counted(bytes, 'byte')}, but it holds fewer.`,
  );

const overlong = (layout: RawLayout): EforestError =>
  new EforestError(
    'BAD_FORMAT',
    `The file goes on after the ${describe(layout)} that its header claims. Save one array in each file.`,
  );

/** For each column in C order, its place in Fortran order. */
function fortranColumns(rowShape: readonly number[]): number[] {
  let places = [0];
  let pitch = 1;
  for (const size of rowShape) {
    places = places.flatMap((place) => Array.from({ length: size }, (_, i) => place + i * pitch));
    pitch *= size;
  }
  return places;
}

type ReadRows = (target: TypedArray, firstRow: number) => Promise<void>;

/** Each column is one run of the file. Only a plain file can be read that way in batches. */
async function fortranReader(source: Source, layout: RawLayout, bytes: number): Promise<ReadRows> {
  const dtype = carrierOf(layout.dtype);
  let { fillFrom } = source;
  if (fillFrom === undefined) {
    const whole = allocate(dtype, product(layout.shape));
    if ((await source.fill(whole)) < bytes) throw cutOff(layout, bytes);
    if ((await source.fill(new Uint8Array(1))) > 0) throw overlong(layout);
    fillFrom = async (target, position) => {
      const begin = position - layout.headerBytes;
      copyBytes(sliceBytes(whole, begin, begin + target.byteLength), target);
      return target.byteLength;
    };
  } else if (source.mostBytes > layout.headerBytes + bytes) {
    throw overlong(layout);
  }
  const columns = fortranColumns(layout.shape.slice(1));
  // Cells move as integers: byte-swapped floats can look like NaNs, whose bits a copy may change.
  const bits = `uint${8 * bytesPer(dtype)}` as Dtype;
  return async (target, firstRow) => {
    const cells = viewAs(bits, target.buffer, target.byteOffset, target.length);
    const run = allocate(bits, target.length / columns.length);
    for (const [column, place] of columns.entries()) {
      const position = layout.headerBytes + (place * layout.shape[0]! + firstRow) * bytesPer(dtype);
      if ((await fillFrom(run, position)) < run.byteLength) throw cutOff(layout, bytes);
      for (let row = 0; row < run.length; row++) cells[row * columns.length + column] = run[row]!;
    }
  };
}

export async function* readRawArray(
  source: Source,
  layout: RawLayout,
  size: BatchSize,
): AsyncGenerator<Matrix> {
  const [rows, ...rowShape] = checkShape(layout.shape) as [number, ...number[]];
  const dtype = carrierOf(layout.dtype);
  const rowBytes = product(rowShape) * bytesPer(dtype);
  const bytes = rows * rowBytes;
  if (layout.headerBytes + bytes > source.mostBytes) throw cutOff(layout, bytes);

  const byColumn = layout.fortranOrder && bytes > 0;
  const readRows: ReadRows = byColumn
    ? await fortranReader(source, layout, bytes)
    : async (target) => {
        if ((await source.fill(target)) < target.byteLength) throw cutOff(layout, bytes);
      };
  for (const { begin, end } of stretchesOf(rows, rowsIn(size, rowBytes))) {
    const data = allocate(dtype, (end - begin) * product(rowShape));
    await readRows(data, begin);
    // Reading to the end also makes gzip compare its checksum.
    if (end === rows && !byColumn && (await source.fill(new Uint8Array(1))) > 0) throw overlong(layout);
    if (layout.bigEndian) swapBytes(data);
    yield { data: layout.dtype === 'float16' ? widenHalves(data) : data, shape: [end - begin, ...rowShape] };
  }
}

export async function readHeaderBytes(source: Source, length: number): Promise<Buffer> {
  const bytes = Buffer.alloc(length);
  if ((await source.fill(bytes)) === length) return bytes;
  throw new EforestError('BAD_FORMAT', 'The file is empty or cut off: it ends inside its header.');
}
