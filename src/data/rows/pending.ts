/** Rows that are not made until they are written, so that the worker which writes them can make them. */
import type { Range } from '../../pool/ranges.js';
import { defineTask, type Task } from '../../pool/task.js';
import type { Ids, Matrix } from './matrix.js';

export interface RowMaker<Input> extends Task<Input, Matrix> {
  run(input: Input, rows: Range): Matrix;
}

/** `make` gives any stretch of the rows, an empty one too, without their identifiers. */
export const defineRowMaker = <Input>(
  moduleUrl: string,
  name: string,
  make: (input: Input, rows: Range) => Matrix,
) => defineTask(moduleUrl, name, make) as RowMaker<Input>;

export class PendingRows<Input = unknown> {
  constructor(
    readonly maker: RowMaker<Input>,
    readonly input: Input,
    readonly count: number,
    readonly ids: Ids | undefined,
  ) {}

  /** On the calling thread. */
  make(): Matrix {
    return Object.assign(this.maker.run(this.input, { begin: 0, end: this.count }), { ids: this.ids });
  }
}

export async function* made<Rows>(batches: AsyncIterable<Rows | PendingRows>): AsyncGenerator<Rows | Matrix> {
  for await (const batch of batches) yield batch instanceof PendingRows ? batch.make() : batch;
}
