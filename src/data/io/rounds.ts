/** Gathers a file's pieces into rounds. A round is one job for the pool. */
import { splitEvenly } from '../../pool/ranges.js';
import { defineTask, type Task } from '../../pool/task.js';
import type { RawRows } from '../cells/raw.js';
import type { Format, Piece } from '../formats/format.js';
import { withShared } from '../rows/scratch.js';
import { type FileWork, isInline, mostTiles } from '../rows/work.js';

/** Of the pieces and of the rows that they become. It is what keeps memory level. */
const ROUND_BYTES = { alone: 2 ** 18, perWorker: 2 ** 21, least: 2 ** 23, most: 2 ** 29 };
/** A piece whose rows could take more is parsed at once, so that they can be counted and converted in slices. */
export const MOST_PART_BYTES = 2 ** 23;

export const isPiece = (portion: Piece | RawRows): portion is Piece => 'bytes' in portion;

export type PieceTask<Input, Result> = Task<Input & { pieces: readonly Piece[] }, Result[]>;

/** `use` is given one piece, and its place in the round. */
export function definePieceTask<Input, Result>(
  moduleUrl: string,
  name: string,
  use: (input: Input, piece: Piece, place: number) => Promise<Result>,
): PieceTask<Input, Result> {
  return defineTask(moduleUrl, name, async (job, { begin, end }) => {
    const results: Result[] = [];
    for (let place = begin; place < end; place++) results.push(await use(job, job.pieces[place]!, place));
    return results;
  });
}

/** Gives each piece's result. */
export async function runRound<Input, Result>(
  task: PieceTask<Input, Result>,
  input: Input,
  round: readonly Piece[],
  work: FileWork,
): Promise<Result[]> {
  const { pool, signal } = work;
  const { fileCells } = round.at(-1)!;
  if (isInline(work, fileCells))
    return task.run({ ...input, pieces: round }, { begin: 0, end: round.length });
  const results = await withShared(
    round.map(({ bytes }) => bytes),
    (shared) => {
      const pieces = round.map((piece, i) => ({ ...piece, bytes: shared[i]! }));
      return pool.run(task, { ...input, pieces }, splitEvenly(pieces.length, mostTiles(work, fileCells)), {
        signal,
      });
    },
  );
  return results.flat() as Result[];
}

export interface RoundLimits {
  /** What one row will take. */
  rowBytes: number;
  /** A round does not wait for more rows than this. */
  rows: number;
}

/** Rows that are already parsed pass through in their turn. So does an error, after the pieces before it. */
export async function* roundsOf(
  portions: AsyncIterable<Piece | RawRows>,
  format: Format,
  limits: RoundLimits,
  work: FileWork,
): AsyncGenerator<Piece[] | RawRows> {
  const { alone, perWorker, least, most } = ROUND_BYTES;
  const { workers } = work.pool;
  const mostBytes = workers === 1 ? alone : Math.min(Math.max(workers * perWorker, least), most);
  let waiting: Piece[] = [];
  let [bytes, rows] = [0, 0];
  function* endRound(): Generator<Piece[]> {
    const pieces = waiting;
    [waiting, bytes, rows] = [[], 0, 0];
    if (pieces.length > 0) yield pieces;
  }
  try {
    for await (const portion of portions) {
      work.signal?.throwIfAborted();
      if (!isPiece(portion) || portion.mostRows * limits.rowBytes > MOST_PART_BYTES) {
        yield* endRound();
        yield isPiece(portion) ? await format.parse!(portion) : portion;
        continue;
      }
      waiting.push(portion);
      bytes += portion.bytes.length + portion.mostRows * limits.rowBytes;
      rows += portion.mostRows;
      if (bytes >= mostBytes || rows >= limits.rows) yield* endRound();
    }
  } catch (error) {
    yield* endRound();
    throw error;
  }
  yield* endRound();
}
