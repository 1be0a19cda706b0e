/** The number types of a matrix, by NumPy's names. */
export const DTYPES = {
  uint8: Uint8Array,
  int8: Int8Array,
  uint16: Uint16Array,
  int16: Int16Array,
  uint32: Uint32Array,
  int32: Int32Array,
  uint64: BigUint64Array,
  int64: BigInt64Array,
  float32: Float32Array,
  float64: Float64Array,
} as const;

export type Dtype = keyof typeof DTYPES;

interface Arrays {
  uint8: Uint8Array;
  int8: Int8Array;
  uint16: Uint16Array;
  int16: Int16Array;
  uint32: Uint32Array;
  int32: Int32Array;
  uint64: BigUint64Array;
  int64: BigInt64Array;
  float32: Float32Array;
  float64: Float64Array;
}

export type ArrayOf<D extends Dtype> = Arrays[D];
export type TypedArray = Arrays[Dtype];

export const isDtype = (name: unknown): name is Dtype =>
  typeof name === 'string' && Object.hasOwn(DTYPES, name);
export const isFloat = (dtype: Dtype): boolean => dtype.startsWith('float');
export const bytesPer = (dtype: Dtype): number => DTYPES[dtype].BYTES_PER_ELEMENT;

// By tag, not by instanceof: an array may come from another realm, or be a Buffer.
const BY_TAG = new Map<string, Dtype>([
  ...Object.entries(DTYPES).map(([dtype, type]) => [type.name, dtype as Dtype] as const),
  ['Uint8ClampedArray', 'uint8'],
]);

export const isTypedArray = (value: unknown): value is TypedArray =>
  ArrayBuffer.isView(value) && BY_TAG.has((value as TypedArray)[Symbol.toStringTag]);

export const dtypeOf = (array: TypedArray): Dtype => BY_TAG.get(array[Symbol.toStringTag])!;

export function viewAs<D extends Dtype>(
  dtype: D,
  buffer: ArrayBufferLike,
  byteOffset: number,
  length: number,
): ArrayOf<D> {
  const type = DTYPES[dtype] as unknown as new (b: ArrayBufferLike, at: number, n: number) => ArrayOf<D>;
  return new type(buffer, byteOffset, length);
}
