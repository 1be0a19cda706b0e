/** The one way in which the pieces of a file reach the pool: a bounded map that keeps their order. */
import { deserialize, serialize } from 'node:v8';
import { splitEvenly } from '../../pool/ranges.js';
import { defineTask, type Task } from '../../pool/task.js';
import { copyBytes } from '../../runtime/memory.js';
import { type Batches, readAhead } from './batches.js';
import { Scratch } from './scratch.js';
import { type FileWork, isInline, mostTiles } from './work.js';

/** Some rows of a file. Its other fields are plain data, which only the worker that takes it is sent. */
export interface Item {
  /** They reach a worker through shared memory, and are valid only until its task returns. */
  chunks?: readonly Uint8Array[];
  /** It has no more rows than this. */
  mostRows: number;
  /** About how many cells its file is known to have by now. Without, it stays on the calling thread. */
  fileCells?: number | undefined;
}

/** For each item its room, then its serialised fields, then its chunks. */
type Round = { round: Uint8Array[][] };

export interface ItemTask<Input, Given, Result> extends Task<Input & Round, Result[]> {
  use(input: Input, item: Given, room: Uint8Array): Result | Promise<Result>;
}

export function defineItemTask<Input, Given extends Item, Result>(
  moduleUrl: string,
  name: string,
  use: ItemTask<Input, Given, Result>['use'],
): ItemTask<Input, Given, Result> {
  const task = defineTask(moduleUrl, name, async (job: Input & Round, { begin, end }) => {
    const results: Result[] = [];
    for (const [room, fields, ...chunks] of job.round.slice(begin, end))
      results.push(await use(job, { ...deserialize(fields!), chunks }, room!));
    return results;
  });
  return { ...task, use };
}

interface Mapping extends FileWork {
  /** The cells of one row. */
  width: number;
  /** Whether each item is lent room for its cells, at 8 bytes each. */
  lendsRoom?: boolean;
  /** For a source that may be slow: a round does not wait for more rows than this. */
  roundRows?: number | undefined;
}

/** Of the items and of their rows. It is what keeps memory level. */
const ROUND_BYTES = { perWorker: 2 ** 21, most: 2 ** 29 };

export const staysHere = ({ fileCells }: Item, work: FileWork): boolean =>
  fileCells === undefined || isInline(work, fileCells);

/** A round is one job. An error of the source comes after the items before it. */
async function* roundsOf<Given extends Item>(
  items: Batches<Given>,
  mapping: Mapping,
): AsyncGenerator<Given[]> {
  const { pool, width, roundRows = Number.POSITIVE_INFINITY, signal } = mapping;
  const waiting: Given[] = [];
  let [bytes, rows] = [0, 0];
  try {
    for await (const item of items) {
      signal?.throwIfAborted();
      if (staysHere(item, mapping) && waiting.length > 0) yield waiting.splice(0);
      if (waiting.push(item) === 1) [bytes, rows] = [0, 0];
      bytes += (item.chunks ?? []).reduce((all, { length }) => all + length, 8 * width * item.mostRows);
      rows += item.mostRows;
      const isFull = waiting.length % pool.workers === 0 && bytes >= ROUND_BYTES.perWorker * pool.workers;
      if (isFull || bytes >= ROUND_BYTES.most || rows >= roundRows || staysHere(item, mapping))
        yield waiting.splice(0);
    }
  } catch (error) {
    if (waiting.length > 0) yield waiting;
    throw error;
  }
  if (waiting.length > 0) yield waiting;
}

async function runRound<Input, Given extends Item, Result>(
  task: ItemTask<Input, Given, Result>,
  input: Input,
  items: readonly Given[],
  mapping: Mapping,
) {
  const { pool, signal, width, lendsRoom } = mapping;
  const isHere = staysHere(items[0]!, mapping);
  const sent = items.map(({ chunks = [], ...fields }) => (isHere ? [] : [serialize(fields), ...chunks]));
  // The rooms lie apart from what is sent, or copying that would make this thread fault in all their huge pages.
  const scratch = new Scratch([
    items.map(({ mostRows }) => (lendsRoom ? 8 * width * mostRows : 0)),
    ...sent.map((parts) => parts.map(({ length }) => length)),
  ]);
  const [rooms, ...copies] = scratch.arrays;
  const round = copies.map((parts, i) => [rooms![i]!, ...parts]);
  try {
    for (const [i, parts] of sent.entries())
      for (const [p, bytes] of parts.entries()) copyBytes(bytes, round[i]![p + 1]!);
    const tiles = isHere ? [] : splitEvenly(items.length, mostTiles(mapping, items.at(-1)!.fileCells!));
    const results = isHere
      ? [await task.use(input, items[0]!, round[0]![0]!)]
      : (await pool.run(task, { ...input, round }, tiles, { signal })).flat();
    return {
      scratch,
      done: items.map((item, i) => ({ item, room: round[i]![0]!, result: results[i] as Result })),
    };
  } catch (error) {
    scratch.release();
    throw error;
  }
}

/**
 * Gives the results a round at a time, while the next round runs and the one after it is read. A round's rooms are
 * valid until the next is asked for. Each round sees `input` as it is when that round starts.
 */
export async function* mapInOrder<Input, Given extends Item, Result>(
  task: ItemTask<Input, Given, Result>,
  input: Input,
  items: Batches<Given>,
  mapping: Mapping,
): AsyncGenerator<{ item: Given; room: Uint8Array; result: Result }[]> {
  async function* finished() {
    for await (const round of readAhead(roundsOf(items, mapping)))
      yield runRound(task, input, round, mapping);
  }
  for await (const { scratch, done } of readAhead(finished())) {
    try {
      yield done;
    } finally {
      scratch.release();
    }
  }
}
