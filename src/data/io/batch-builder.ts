/** Joins converted pieces into batches. The calling thread gives labels their places, and the pool moves the cells. */

import { errorOfData } from '../../errors.js';
import { singly } from '../../pool/ranges.js';
import { defineTask } from '../../pool/task.js';
import { allocate, copyBytes, share } from '../../runtime/memory.js';
import { type BatchSize, rowsIn } from '../formats/format.js';
import { TableTexts } from '../infer/table-texts.js';
import { type Kept, sliceKept } from '../infer/whole-table.js';
import type { TableSchema } from '../rows/schema.js';
import type { Table } from '../rows/table.js';
import { callingThread, type FileWork, isInline } from '../rows/work.js';
import type { Converted } from './pieces.js';

interface Move {
  cells: Float64Array;
  /** Where they go in the batch. */
  at: number;
  /** For each column with added labels, its count of own labels, and where its new places start. */
  relabel: [column: number, own: number, firstPlace: number][];
}

interface MoveJob {
  moves: Move[];
  places: Uint32Array;
  data: Float64Array;
  width: number;
}

const moveRows = defineTask(import.meta.url, 'moveRows', ({ moves, places, data, width }: MoveJob, tile) => {
  for (const { cells, at, relabel } of moves.slice(tile.begin, tile.end)) {
    const moved = data.subarray(at, at + cells.length);
    copyBytes(cells, moved);
    for (const [column, own, firstPlace] of relabel) {
      for (let i = column; i < moved.length; i += width)
        if (moved[i]! >= own) moved[i] = places[firstPlace + moved[i]! - own]!;
    }
  }
});

/** For one cell, with its share of touching a new page. */
const MOVE_NANOSECONDS = 5;
const NO_CELLS = allocate('float64', 0);

export class BatchBuilder {
  /** Those since the last `take`. */
  rows = 0;
  readonly schema: TableSchema;
  readonly batchRows: number;
  readonly #width: number;
  readonly #work: FileWork;
  readonly #texts: TableTexts;
  #data: Float64Array = NO_CELLS;
  #moves: Move[] = [];
  #places: number[] = [];
  readonly #kept: Kept[] = [];

  constructor(schema: TableSchema, size: BatchSize, work: FileWork) {
    this.batchRows = rowsIn(size, 8 * schema.columns.length);
    this.schema = schema;
    this.#width = schema.columns.length;
    this.#work = work;
    this.#texts = new TableTexts(schema);
  }

  /** Gives the batches that get full. The piece's `data` must stay valid until the next `flush`. */
  async *add(part: Converted, data: Float64Array): AsyncGenerator<Table> {
    let begin = 0;
    do {
      // A full batch waits for another row, so that the last one follows its file's checks.
      if (this.rows === this.batchRows && part.rows > 0) yield await this.take();
      const end = Math.min(part.rows, begin + this.batchRows - this.rows);
      this.#addRows(part, data, begin, end);
      begin = end;
    } while (begin < part.rows);
    if (part.failure === undefined) return;
    if (this.rows === this.batchRows) yield await this.take();
    throw errorOfData(part.failure);
  }

  #addRows(part: Converted, data: Float64Array, begin: number, end: number): void {
    const width = this.#width;
    const cells = data.subarray(begin * width, end * width);
    const relabel = [...part.added].map(([column, added]): Move['relabel'][number] => {
      const own = (this.schema.columns[column] as { labels: string[] }).labels.length;
      const labels = this.#texts.labels[column]!;
      const firstPlace = this.#places.length;
      if (end - begin === part.rows && !part.failure) {
        for (const label of added) this.#places.push(labels.add(label));
      } else {
        // A batch has only the labels of its own rows, in the order in which they come.
        for (let i = column; i < cells.length; i += width) {
          const nth = cells[i]! - own;
          if (nth >= 0) this.#places[firstPlace + nth] ??= labels.add(added[nth]!);
        }
      }
      return [column, own, firstPlace];
    });
    this.#kept.push(...sliceKept(part.kept, { begin, end }));
    for (const [name, { values: own, stored }] of part.ids) {
      const values = this.#texts.idValues(name, this.rows, stored);
      for (let row = begin; row < end; row++) values.push(own[row]!);
    }
    this.#moves.push({ cells, at: this.rows * width, relabel });
    this.rows += end - begin;
  }

  /** Moves the rows that are waiting. `ahead` is about how many more will come. */
  async flush(ahead = 0): Promise<void> {
    const [moves, width] = [this.#moves.splice(0), this.#width];
    if (this.rows * width > this.#data.length) {
      if (this.#data.length > 0)
        moves.push({ cells: this.#data.subarray(0, moves[0]!.at), at: 0, relabel: [] });
      this.#data = allocate('float64', Math.min(Math.ceil(this.rows + ahead), this.batchRows) * width);
    }
    const { pool, signal } = this.#work;
    const cells = moves.reduce((all, move) => all + move.cells.length, 0);
    const job = { moves, places: share(new Uint32Array(this.#places.splice(0))), data: this.#data, width };
    const executor = isInline(this.#work, cells) ? callingThread : pool;
    await executor.run(moveRows, job, singly(moves.length), { signal, cost: cells * MOVE_NANOSECONDS });
  }

  async take(): Promise<Table> {
    await this.flush();
    const data = this.#data.subarray(0, this.rows * this.#width);
    [this.rows, this.#data] = [0, NO_CELLS];
    return this.#texts.take(data, this.#kept.splice(0));
  }
}
