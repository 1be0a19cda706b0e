/** Calls between the main thread and a front end. */
import type { MessagePort, Worker } from 'node:worker_threads';
import { type Failure, failureOf, toError } from '../pool/protocol.js';

/** An aborted call still settles only when the other side has finished with its memory. */
type Method = (argument: never, signal: AbortSignal) => unknown;

export type Remote<Methods extends Record<keyof Methods, Method>> = <Name extends keyof Methods>(
  name: Name,
  argument?: Parameters<Methods[Name]>[0],
  signal?: AbortSignal,
) => Promise<Awaited<ReturnType<Methods[Name]>>>;

type Message =
  | { kind: 'call'; id: number; name: string; argument: unknown }
  | { kind: 'abort'; id: number }
  | { kind: 'return'; id: number; value?: unknown; failure?: Failure };

export class Rpc<Theirs extends Record<keyof Theirs, Method>> {
  readonly #waiting = new Map<number, { resolve(value: never): void; reject(error: unknown): void }>();
  readonly #serving = new Map<number, AbortController>();
  #lastId = 0;
  #failure: Error | undefined;

  constructor(
    readonly port: MessagePort | Worker,
    readonly methods: object,
  ) {
    port.on('message', (message: Message) => this.#receive(message));
  }

  readonly call: Remote<Theirs> = (name, argument, signal) => {
    const id = ++this.#lastId;
    const abort = (): void => this.#send({ kind: 'abort', id });
    return new Promise<never>((resolve, reject) => {
      if (this.#failure) throw this.#failure;
      signal?.throwIfAborted();
      this.#waiting.set(id, { resolve, reject });
      signal?.addEventListener('abort', abort);
      this.#send({ kind: 'call', id, name: name as string, argument });
    }).finally(() => signal?.removeEventListener('abort', abort));
  };

  /** For when the other side is gone. */
  fail(error: Error): void {
    this.#failure = error;
    for (const { reject } of this.#waiting.values()) reject(error);
    for (const work of this.#serving.values()) work.abort();
    this.#waiting.clear();
  }

  #send(message: Message): void {
    this.port.postMessage(message);
  }

  #receive(message: Message): void {
    const { id } = message;
    if (message.kind === 'call') void this.#serve(message);
    else if (message.kind === 'abort') this.#serving.get(id)?.abort();
    else {
      if (message.failure) this.#waiting.get(id)?.reject(toError(message.failure));
      else this.#waiting.get(id)?.resolve(message.value as never);
      this.#waiting.delete(id);
    }
  }

  async #serve({ id, name, argument }: Message & { kind: 'call' }): Promise<void> {
    const work = new AbortController();
    this.#serving.set(id, work);
    try {
      const value = await (this.methods as Record<string, Method>)[name]!(argument as never, work.signal);
      this.#send({ kind: 'return', id, value });
    } catch (error) {
      this.#send({ kind: 'return', id, failure: failureOf(error) });
    } finally {
      this.#serving.delete(id);
    }
  }
}
