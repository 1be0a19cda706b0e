/** IDX, the format of MNIST: two zeros, a type, a rank, the sizes and the cells, all big-endian. */
import { EforestError } from '../../errors.js';
import { type Dtype, dtypeOf } from '../../runtime/dtype.js';
import { concatenate, pieces } from '../../runtime/memory.js';
import type { Format } from './format.js';
import { readHeaderBytes, readRawArray, swapBytes } from './raw-array.js';

const TYPES = new Map<number, Dtype>([
  [0x08, 'uint8'],
  [0x09, 'int8'],
  [0x0b, 'int16'],
  [0x0c, 'int32'],
  [0x0d, 'float32'],
  [0x0e, 'float64'],
]);

export const idx: Format = {
  name: 'idx',
  pattern: /[-._]idx\d*(-[a-z]+)?$/,

  async *read(source, size) {
    const start = await readHeaderBytes(source, 4);
    const dtype = TYPES.get(start[2]!);
    if (start.readUInt16BE(0) !== 0 || dtype === undefined) {
      throw new EforestError(
        'BAD_FORMAT',
        'This is not an IDX file. If it is gzipped, its name must end in .gz.',
      );
    }
    const sizes = await readHeaderBytes(source, 4 * start[3]!);
    const shape = Array.from({ length: start[3]! }, (_, axis) => sizes.readUInt32BE(4 * axis));
    const headerBytes = start.length + sizes.length;
    yield* readRawArray(source, { dtype, shape, headerBytes, bigEndian: true, fortranOrder: false }, size);
  },

  writer: {
    header(dtype, shape) {
      const type = [...TYPES].find(([, name]) => name === dtype)?.[0];
      if (type === undefined)
        throw new EforestError('UNKNOWN_FORMAT', `IDX cannot hold ${dtype}. Write .npy instead.`);
      const header = Buffer.alloc(4 + 4 * shape.length);
      header.set([type, shape.length], 2);
      for (const [axis, size] of shape.entries()) header.writeUInt32BE(size, 4 + 4 * axis);
      return header;
    },
    rows({ data }) {
      const swapped = concatenate(dtypeOf(data), [data]);
      swapBytes(swapped);
      return pieces(swapped);
    },
  },
};
