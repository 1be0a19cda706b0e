/** Samples that spread evenly, fall in step with no period in the data, and need no seed. */
import { type Matrix, rowCount, widthOf } from '../../data/rows/matrix.js';
import { defineTask } from '../../pool/task.js';
import { copyBytes } from '../../runtime/memory.js';

/** In [0, 1), by steps of the golden ratio. */
export const scattered = (i: number): number => (i * 0.618033988749895) % 1;

/** Takes one row from each of as many equal stretches as the sample has rows, in their order. */
export const drawRows = defineTask(
  import.meta.url,
  'drawRows',
  ({ from, sample }: { from: Matrix; sample: Matrix }, tile) => {
    const width = widthOf(from);
    for (let i = tile.begin; i < tile.end; i++) {
      const row = Math.floor(((i + scattered(i)) * rowCount(from)) / rowCount(sample));
      const cells = from.data.subarray(row * width, (row + 1) * width);
      copyBytes(cells, sample.data, i * cells.byteLength);
    }
  },
);
