/** Rows turned into text on the pool, a stretch to a tile, and given back as bytes in their order. */
import type { Range } from '../../pool/ranges.js';
import { defineTask, type Task } from '../../pool/task.js';
import { allocate } from '../../runtime/memory.js';
import type { Chunks } from '../formats/format.js';
import { packIds, unpackIds } from '../formats/portable.js';
import { bufferOf } from '../formats/text.js';
import { readAhead } from '../rows/batches.js';
import type { Ids } from '../rows/matrix.js';
import { leaseArrays, leaseCopies } from '../rows/scratch.js';
import { type FileWork, stretchesOf } from '../rows/work.js';

/** `ids` are those of these rows alone. */
type TextOf<Input> = (input: Input, rows: Range, ids: Ids | undefined) => string | Promise<string>;

interface TextJob<Input> {
  input: Input;
  stretches: Range[];
  ids: Uint8Array[];
  /** Each tile takes the next bytes of `room`, counts them in `taken`, and notes them in `bounds`. */
  room: Uint8Array;
  taken: BigUint64Array;
  bounds: Uint32Array;
}

/** A tile returns only text for which there was no room. */
type TextTask<Input> = Task<TextJob<Input>, Uint8Array | undefined>;

export function defineTextTask<Input>(module: string, name: string, textOf: TextOf<Input>): TextTask<Input> {
  return defineTask(module, name, async (job: TextJob<Input>, { begin: tile }) => {
    const text = await textOf(job.input, job.stretches[tile]!, unpackIds(job.ids[tile]));
    const length = Buffer.byteLength(text);
    const at = Number(Atomics.add(job.taken, 0, BigInt(length)));
    if (at + length > job.room.length) return new TextEncoder().encode(text);
    bufferOf(job.room.subarray(at, at + length)).write(text);
    job.bounds.set([at, at + length], 2 * tile);
    return undefined;
  });
}

/** Small tiles keep all workers busy to the end, and large ones take fewer writes. */
const TILE_CELLS = { least: 2 ** 13, most: 2 ** 17 };
const TILES_PER_WORKER = 4;
const MOST_ROUND_TILES = 256;
/** Room for a float with all its digits. What is not used is never touched. */
const CELL_BYTES = 24;

export interface TextRows {
  rows: number;
  /** About how many cells of a table one row's text amounts to. */
  width: number;
  ids: Ids | undefined;
  inline?: boolean;
}

export async function* textInTurn(rows: number, width: number, textOf: (rows: Range) => string): Chunks {
  for (const stretch of stretchesOf(rows, Math.ceil(TILE_CELLS.least / Math.max(width, 1))))
    yield textOf(stretch);
}

export async function* runTextTask<Input>(
  task: TextTask<Input>,
  input: Input,
  { rows, width, ids, inline }: TextRows,
  { pool, signal }: FileWork,
): Chunks {
  const roundTiles = Math.min(TILES_PER_WORKER * pool.workers, MOST_ROUND_TILES);
  const tileCells = Math.min(Math.max((rows * width) / roundTiles, TILE_CELLS.least), TILE_CELLS.most);
  const tileRows = Math.ceil(tileCells / width);

  async function* rounds(all: Range[]) {
    while (all.length > 0) {
      const stretches = all.splice(0, roundTiles);
      const packed = ids && leaseCopies(stretches.map((stretch) => packIds(ids, stretch)));
      const { arrays, release } = leaseArrays('uint8', [stretches.length * tileRows * width * CELL_BYTES]);
      const [room, taken, bounds] = [
        arrays[0]!,
        allocate('uint64', 1),
        allocate('uint32', 2 * stretches.length),
      ];
      const job = { input, stretches, ids: packed?.arrays ?? [], room, taken, bounds };
      const spilt = await pool.run(task, job, stretchesOf(stretches.length), { signal, inline });
      packed?.release();
      const chunks = stretches.map((_, i) => spilt[i] ?? room.subarray(bounds[2 * i], bounds[2 * i + 1]));
      yield { chunks, release };
    }
  }
  for await (const { chunks, release } of readAhead(rounds(stretchesOf(rows, tileRows)))) {
    yield* chunks;
    release();
  }
}
