/** Rows that come one batch at a time. */
import { unlessAborted } from '../../runtime/signals.js';

export type Batches<Rows> = Iterable<Rows> | AsyncIterable<Rows>;
export type Batched<Rows> = Rows | AsyncIterable<Rows>;

/** Such a list would otherwise pass for records, with the fields `data` and `shape`. */
const isListOfMatrices = (rows: unknown): boolean =>
  Array.isArray(rows) && ArrayBuffer.isView(rows[0]?.data) && Array.isArray(rows[0].shape);

export async function* batchesOf<Rows>(rows: Batched<Rows>): AsyncGenerator<Rows> {
  if (Symbol.asyncIterator in Object(rows) || isListOfMatrices(rows)) yield* rows as Batches<Rows>;
  else yield rows as Rows;
}

/** Not awaited: the item on its way may be waiting for a terminal or a pipe. */
const abandon = (items: AsyncGenerator): void => void items.return(undefined).catch(() => {});

/**
 * Makes the next item while the caller uses the last, so that reading, work and writing overlap.
 * It is not for a user's source, which may refill one buffer.
 */
export async function* readAhead<Item>(items: AsyncGenerator<Item>): AsyncGenerator<Item> {
  let next = items.next();
  try {
    for (let item = await next; !item.done; item = await next) {
      next = items.next();
      next.catch(() => {}); // It is awaited in its turn.
      yield item.value;
    }
  } finally {
    abandon(items);
  }
}

/** Fails when the signal aborts, even while the source has nothing to give. */
export async function* untilAborted<Rows>(
  batches: Batches<Rows>,
  signal: AbortSignal | undefined,
): AsyncGenerator<Rows> {
  if (signal === undefined) return yield* batches;
  const items = (async function* () {
    yield* batches;
  })();
  try {
    for (;;) {
      const item = await unlessAborted(items.next(), signal);
      if (item.done) return;
      yield item.value;
    }
  } finally {
    abandon(items);
  }
}

/** The one result of a stream of one batch. */
export async function only<Result>(results: AsyncIterable<Result>): Promise<Result> {
  let last: Result | undefined;
  for await (last of results);
  return last!;
}
