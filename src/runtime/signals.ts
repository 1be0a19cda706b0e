/** Waiting that an AbortSignal cuts short. What was waited for runs to its end, unheard. */

export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (signal === undefined) return work;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** As Promise.all, but it fails only once all have ended, so that none still uses memory that is then reused. */
export async function allSettled<const All extends readonly unknown[]>(
  all: All,
): Promise<{ -readonly [Place in keyof All]: Awaited<All[Place]> }> {
  await Promise.allSettled(all);
  return Promise.all(all);
}
