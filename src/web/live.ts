/** Does its requests, and gives back what shows their result. */
type Job = () => Promise<() => void>;

/** Two, so that one slow reply does not hold up what was asked after it. */
const MOST_RUNNING = 2;

/**
 * Gives a function to call at every change. Changes that come faster than replies share a run, and a result
 * that a newer one has overtaken is dropped.
 */
export function live(region: Element, job: Job, fail: (error: unknown) => void): () => void {
  let [asked, started, shown, running] = [0, 0, 0, 0];

  async function run(): Promise<void> {
    if (started === asked || running === MOST_RUNNING) return;
    const turn = asked;
    started = turn;
    running++;
    const show = await job().catch((error) => () => fail(error));
    running--;
    if (turn > shown) {
      shown = turn;
      show();
    }
    region.ariaBusy = `${shown < asked}`;
    run();
  }

  return () => {
    asked++;
    region.ariaBusy = 'true';
    run();
  };
}

/** Remembers the last input's result, unless it failed. */
export function rememberingLast<Input, Result>(work: (input: Input) => Promise<Result>) {
  let last: { input: Input; result: Promise<Result> } | undefined;
  return (input: Input): Promise<Result> => {
    if (last?.input === input) return last.result;
    const result = work(input);
    last = { input, result };
    result.catch(() => {
      if (last?.result === result) last = undefined;
    });
    return result;
  };
}
