/** Gathers a file's pieces into rounds. A round is one job for the pool, and each of its pieces one tile. */
import type { Executor } from '../../pool/executor.js';
import type { RawRows } from '../cells/raw.js';
import type { Format, Piece } from '../formats/format.js';
import { withShared } from '../rows/scratch.js';
import { callingThread, type FileWork, isInline } from '../rows/work.js';

/** Of the pieces and of the rows that they become. It is what keeps memory level. */
const ROUND_BYTES = { alone: 2 ** 18, perWorker: 2 ** 21, least: 2 ** 23, most: 2 ** 29 };
/** A piece whose rows could take more is parsed at once, so that they can be counted and converted in slices. */
export const MOST_PART_BYTES = 2 ** 23;

export const isPiece = (portion: Piece | RawRows): portion is Piece => 'bytes' in portion;

/** Lends the executor for a round, and its pieces where that executor can read them. */
export function withRound<Result>(
  round: Piece[],
  work: FileWork,
  use: (pieces: Piece[], executor: Executor) => Promise<Result>,
): Promise<Result> {
  if (isInline(work, round.at(-1)!.fileCells)) return use(round, callingThread);
  return withShared(
    round.map(({ bytes }) => bytes),
    (shared) =>
      use(
        round.map((piece, i) => ({ ...piece, bytes: shared[i]! })),
        work.pool,
      ),
  );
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
