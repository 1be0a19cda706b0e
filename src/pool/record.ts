/**
 * A value as bytes, with each view in it as a few numbers. Structured cloning would copy a plain
 * buffer whole, and silently cut a view's offset and length modulo 2^32.
 */
import { Deserializer, Serializer } from 'node:v8';
import { bytesPer, DTYPES, type Dtype, dtypeOf, isTypedArray, viewAs } from '../runtime/dtype.js';

const VIEW_TYPES = [undefined, ...(Object.keys(DTYPES) as Dtype[])];

/** A buffer's number, and where a view starts in it. */
export type Locate = (view: ArrayBufferView) => [buffer: number, byteOffset: number];

class RecordWriter extends Serializer {
  /** Node documents this, but its types lack it. */
  declare _setTreatArrayBufferViewsAsHostObjects: (flag: boolean) => void;

  constructor(readonly locate: Locate) {
    super();
    this._setTreatArrayBufferViewsAsHostObjects(true);
  }

  _writeHostObject(view: ArrayBufferView): void {
    this.writeUint32(VIEW_TYPES.indexOf(isTypedArray(view) ? dtypeOf(view) : undefined));
    for (const number of [...this.locate(view), view.byteLength]) this.writeDouble(number);
  }
}

class RecordReader extends Deserializer {
  constructor(
    record: Uint8Array,
    readonly bufferOf: (number: number) => ArrayBufferLike,
  ) {
    super(record);
  }

  _readHostObject(): ArrayBufferView {
    const dtype = VIEW_TYPES[this.readUint32()];
    const buffer = this.bufferOf(this.readDouble());
    const [byteOffset, bytes] = [this.readDouble(), this.readDouble()];
    return dtype
      ? viewAs(dtype, buffer, byteOffset, bytes / bytesPer(dtype))
      : new DataView(buffer, byteOffset, bytes);
  }
}

export function toRecord(value: unknown, locate: Locate): Buffer {
  const writer = new RecordWriter(locate);
  writer.writeHeader();
  writer.writeValue(value);
  return writer.releaseBuffer();
}

export function fromRecord(record: Uint8Array, bufferOf: (number: number) => ArrayBufferLike): unknown {
  const reader = new RecordReader(record, bufferOf);
  reader.readHeader();
  return reader.readValue();
}

/** A value for `postMessage`, whose views all lie in shared memory. */
export interface Parcel {
  record: Uint8Array;
  buffers: SharedArrayBuffer[];
}

/** `idOf` gives a positive number for a buffer that the other side has already. */
export function toParcel(value: unknown, idOf?: (buffer: SharedArrayBuffer) => number | undefined): Parcel {
  const buffers: SharedArrayBuffer[] = [];
  const record = toRecord(value, ({ buffer, byteOffset }) => {
    // What another thread wrote to its copy of a plain buffer would be lost.
    if (!(buffer instanceof SharedArrayBuffer)) throw new TypeError('An array is not in shared memory');
    const id = idOf?.(buffer);
    if (id === undefined && !buffers.includes(buffer)) buffers.push(buffer);
    return [id ?? -buffers.indexOf(buffer), byteOffset];
  });
  return { record, buffers };
}

export const fromParcel = (
  { record, buffers }: Parcel,
  bufferOf?: (id: number) => SharedArrayBuffer,
): unknown => fromRecord(record, (number) => (number > 0 ? bufferOf!(number) : buffers[-number]!));
