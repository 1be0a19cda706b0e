/** Gives each connection to the front end that has the fewest, and starts more front ends when they are busy. */
import type { Socket } from 'node:net';
import type { EventLoopUtilization } from 'node:perf_hooks';
import { Worker } from 'node:worker_threads';
import type { DestinationStream, Logger } from 'pino';
import { addon } from '../../runtime/addon.js';
import { collectGarbage } from '../../runtime/garbage.js';
import type { Settings, ThreadCalls, ThreadSetup } from '../contract.js';
import type { QueueCounters } from '../queue-counters.js';
import { Rpc } from '../rpc.js';
import type { BackEnd } from './back-end.js';

const BALANCE_MS = 100;
/** The share of its time that a busy front end works. */
const BUSY_SHARE = 0.5;
/** One that dies as it starts must not be started again without pause. */
const RESTART_MS = 200;
/** V8 would let each thread's young objects take 48 MB, and keep that. */
const YOUNG_MEGABYTES = 12;
/** V8 frees the buffers that it has collected a moment later. */
const SWEEP_MS = 100;

interface FrontEnd {
  place: number;
  thread: Worker;
  /** When the front ends were last balanced. */
  usage?: EventLoopUtilization;
  rpc: Rpc<ThreadCalls>;
  /** Fails if it dies before it can serve. */
  ready: Promise<void>;
  isReady: boolean;
}

export class FrontEnds {
  readonly #all = new Map<number, FrontEnd>();
  #mostStarted: number;
  #isStopping = false;

  /** `destination` is that of the log. It takes whole lines from the front ends too. */
  constructor(
    readonly backEnd: BackEnd,
    readonly settings: Settings,
    readonly counters: QueueCounters,
    readonly log: Logger,
    readonly destination: DestinationStream,
  ) {
    this.#mostStarted = counters.places.length;
  }

  /** Resolves once there is one that can serve. */
  start(): Promise<void> {
    setInterval(() => this.#balance(), BALANCE_MS).unref();
    return this.#choose().ready;
  }

  /** The socket must be paused, and is closed here once its front end has a copy. */
  async assign(socket: Socket): Promise<void> {
    const { place, rpc } = this.#choose();
    this.counters.add(place, 'connections', 1);
    // Node has no public way to pass a socket to a thread.
    const { fd } = (socket as unknown as { _handle: { fd: number } })._handle;
    try {
      await rpc.call('adopt', fd);
    } catch (error) {
      this.log.error({ err: error }, 'a connection was dropped');
    } finally {
      socket.destroy();
    }
  }

  stop(): void {
    this.#isStopping = true;
  }

  #connectionsOf({ place }: FrontEnd): number {
    return this.counters.get(place, 'connections');
  }

  /** One that is still starting would keep a connection waiting, so any that is ready comes first. */
  #choose(): FrontEnd {
    const [first] = [...this.#all.values()].sort(
      (a, b) => Number(b.isReady) - Number(a.isReady) || this.#connectionsOf(a) - this.#connectionsOf(b),
    );
    return first ?? this.#startOne();
  }

  /** A busy front end gives up connections if another has fewer. If none has, one more is started. */
  #balance(): void {
    const ready = [...this.#all.values()].filter(({ isReady }) => isReady);
    const fewest = Math.min(...ready.map((frontEnd) => this.#connectionsOf(frontEnd)));
    let wanted = ready.length;
    for (const frontEnd of ready) {
      const { thread, usage, rpc } = frontEnd;
      const isBusy = usage && thread.performance.eventLoopUtilization(usage).utilization > BUSY_SHARE;
      frontEnd.usage = thread.performance.eventLoopUtilization();
      const connections = this.#connectionsOf(frontEnd);
      if (!isBusy || connections < 2) continue;
      const surplus = Math.floor((connections - fewest) / 2);
      if (surplus > 0) rpc.call('shed', surplus).catch(() => {});
      else wanted++;
    }
    while (!this.#isStopping && this.#all.size < Math.min(wanted, this.#mostStarted)) this.#startOne();
  }

  #startOne(): FrontEnd {
    const { backEnd, settings, counters, log } = this;
    const place = counters.places.find((free) => !this.#all.has(free))!;
    const thread = new Worker(new URL('../front/start.cjs', import.meta.url), {
      workerData: {
        settings,
        logLevel: log.level,
        place,
        queueCounters: counters.memory,
      } satisfies ThreadSetup,
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_MEGABYTES },
      // The caller's flags, such as a loader, are not meant for these threads.
      execArgv: [],
    });
    const rpc = new Rpc<ThreadCalls>(thread, {
      ...backEnd.calls,
      writeLog: (lines: string) => void this.destination.write(lines),
      rest: () => this.#collectIfIdle(),
    });
    const frontEnd: FrontEnd = { place, thread, rpc, ready: backEnd.addFrontEnd(rpc.call), isReady: false };
    frontEnd.ready.then(
      () => Object.assign(frontEnd, { isReady: true }),
      () => {},
    );
    let cause = new Error('The front end stopped.');
    thread.on('error', (error) => {
      cause = error;
    });
    thread.on('exit', () => {
      rpc.fail(cause);
      this.#all.delete(place);
      backEnd.removeFrontEnd(rpc.call);
      counters.clear(place);
      if (this.#isStopping) return;
      log.error({ err: cause }, 'a front end died, and is replaced');
      // Where no more threads can start, those that there are take all connections.
      if (!frontEnd.isReady) this.#mostStarted = Math.max(this.#all.size, 1);
      setTimeout(() => this.#isStopping || this.#choose(), RESTART_MS).unref();
    });
    this.#all.set(place, frontEnd);
    return frontEnd;
  }

  /** Once a front end has come to rest. A collection here would hold up all others' requests. */
  async #collectIfIdle(): Promise<void> {
    if (this.counters.total('requests') > 0) return;
    await collectGarbage();
    setTimeout(() => addon().trimHeap({}), SWEEP_MS).unref();
  }
}
