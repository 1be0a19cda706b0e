/** Rows turned into text on the pool, a stretch to a tile, and given back as bytes in their order. */
import { type Range, singly } from '../../pool/ranges.js';
import { defineTask, type Task } from '../../pool/task.js';
import { allocate } from '../../runtime/memory.js';
import type { Chunks } from '../formats/format.js';
import { packIds, unpackIds } from '../formats/portable.js';
import { bufferOf } from '../formats/text.js';
import type { Ids } from '../rows/matrix.js';
import { Scratch, withShared } from '../rows/scratch.js';
import { type FileWork, isInline, mostTiles, stretchesOf } from '../rows/work.js';

/** `ids` are those of these rows alone. */
type TextOf<Input> = (input: Input, rows: Range, ids: Ids | undefined) => string | Promise<string>;

interface TextRound {
  stretches: Range[];
  ids: Uint8Array[];
  /** Each tile takes the next bytes of `room`, counts them in `taken`, and notes them in `bounds`. */
  room: Uint8Array;
  taken: BigUint64Array;
  bounds: Uint32Array;
}

/** A tile returns only text for which there was no room. */
type TextTask<Input> = Task<Input & { round: TextRound }, Uint8Array | undefined>;

export function defineTextTask<Input>(
  moduleUrl: string,
  name: string,
  textOf: TextOf<Input>,
): TextTask<Input> {
  return defineTask(moduleUrl, name, async (job: Input & { round: TextRound }, { begin: tile }) => {
    const { stretches, ids, room, taken, bounds } = job.round;
    const text = await textOf(job, stretches[tile]!, unpackIds(ids[tile]));
    const length = Buffer.byteLength(text);
    const at = Number(Atomics.add(taken, 0, BigInt(length)));
    if (at + length > room.length) return new TextEncoder().encode(text);
    bufferOf(room.subarray(at, at + length)).write(text);
    bounds.set([at, at + length], 2 * tile);
    return undefined;
  });
}

/** Small tiles keep all workers busy to the end. */
const TILE_CELLS = { least: 2 ** 13, most: 2 ** 18 };
const TILES_PER_WORKER = 4;
const MOST_ROUND_TILES = 256;
const WRITE_TILES = 8;
/** Room for a float with all its digits. What is not used is never touched. */
const CELL_BYTES = 24;

export interface TextRows {
  rows: number;
  /** About how many cells of a table one row's text amounts to. */
  width: number;
  ids: Ids | undefined;
  /** Those of these rows and of all before them. */
  fileCells: number;
}

export async function* textInTurn(rows: number, width: number, textOf: (rows: Range) => string): Chunks {
  for (const stretch of stretchesOf(rows, Math.ceil(TILE_CELLS.least / Math.max(width, 1))))
    yield textOf(stretch);
}

export async function* runTextTask<Input>(
  task: TextTask<Input>,
  input: Input,
  { rows, width, ids, fileCells }: TextRows,
  work: FileWork,
): Chunks {
  const { pool, signal } = work;
  const inline = isInline(work, fileCells);
  const roundTiles = Math.min(TILES_PER_WORKER * pool.workers, MOST_ROUND_TILES, mostTiles(work, fileCells));
  const tileCells = Math.min(Math.max((rows * width) / roundTiles, TILE_CELLS.least), TILE_CELLS.most);
  const tileRows = Math.ceil(tileCells / width);

  const waiting = stretchesOf(rows, tileRows);

  function startRound() {
    const stretches = waiting.splice(0, roundTiles);
    if (stretches.length === 0) return undefined;
    const scratch = new Scratch('uint8', [stretches.length * tileRows * width * CELL_BYTES]);
    const [room, taken, bounds] = [
      scratch.arrays[0]!,
      allocate('uint64', 1),
      allocate('uint32', 2 * stretches.length),
    ];
    const chunks = withShared(
      ids ? stretches.map((stretch) => packIds(ids, stretch)) : [],
      async (packed) => {
        const job = { ...input, round: { stretches, ids: packed, room, taken, bounds } };
        const spilt = await pool.run(task, job, singly(stretches.length), { signal, inline });
        return stretches.map((_, i) => spilt[i] ?? room.subarray(bounds[2 * i], bounds[2 * i + 1]));
      },
    );
    const settled = chunks.catch(() => {});
    return { chunks, release: () => settled.then(() => scratch.release()) };
  }

  // The next round is formatted while this one is written.
  let [current, next] = [startRound(), undefined as ReturnType<typeof startRound>];
  try {
    for (; current !== undefined; [current, next] = [next, undefined]) {
      const chunks = await current.chunks;
      next = startRound();
      for (const { begin, end } of stretchesOf(chunks.length, WRITE_TILES)) yield chunks.slice(begin, end);
      await current.release();
    }
  } finally {
    void current?.release();
    void next?.release();
  }
}
