/** Waiting that an AbortSignal cuts short. What was waited for runs to its end, unheard. */

const listenersOf = new WeakMap<AbortSignal, Set<() => void>>();

function tellListeners(this: AbortSignal): void {
  for (const listener of listenersOf.get(this) ?? []) listener();
}

/** Gives a function that stops listening. All calls share one listener, since Node warns of a leak past ten. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  const listeners = listenersOf.get(signal) ?? new Set();
  if (listeners.size === 0) signal.addEventListener('abort', tellListeners);
  listenersOf.set(signal, listeners.add(listener));
  return () => {
    listeners.delete(listener);
    if (listeners.size === 0) signal.removeEventListener('abort', tellListeners);
  };
}

export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    work.then(resolve, reject).finally(onAbort(signal, abort));
  });
}

/** As Promise.all, but it fails only once all have ended, so that none still uses memory that is then reused. */
export async function allSettled<const All extends readonly unknown[]>(
  all: All,
): Promise<{ -readonly [Place in keyof All]: Awaited<All[Place]> }> {
  await Promise.allSettled(all);
  return Promise.all(all);
}
