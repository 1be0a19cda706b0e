/** Rows that come all at once, or one batch at a time. */
export type Batched<Rows> = Rows | AsyncIterable<Rows>;

export async function* batchesOf<Rows>(rows: Batched<Rows>): AsyncGenerator<Rows> {
  if (Symbol.asyncIterator in Object(rows)) yield* rows as AsyncIterable<Rows>;
  else yield rows as Rows;
}

/** Makes the next item while the caller uses the last, so that reading, work and writing overlap. */
export async function* readAhead<Item>(items: AsyncGenerator<Item>): AsyncGenerator<Item> {
  let next = items.next();
  try {
    for (let item = await next; !item.done; item = await next) {
      next = items.next();
      next.catch(() => {}); // It is awaited in its turn.
      yield item.value;
    }
  } finally {
    // Not awaited: the item on its way may be waiting for a terminal or a pipe.
    items.return(undefined).catch(() => {});
  }
}
