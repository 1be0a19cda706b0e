/** The requests that a front end has begun and not ended, so that reloading and stopping can wait for them. */
export class UnderWay {
  /** For each, who is waiting for it. */
  readonly #all = new Set<(() => void)[]>();

  /** Gives what ends it. */
  begin(): () => void {
    const waiters: (() => void)[] = [];
    this.#all.add(waiters);
    return () => {
      this.#all.delete(waiters);
      for (const wake of waiters) wake();
    };
  }

  /** Resolves once those that are under way now have ended. */
  async finish(): Promise<void> {
    await Promise.all([...this.#all].map((waiters) => new Promise<void>((resolve) => waiters.push(resolve))));
  }
}
