/** Starts front ends as connections come, and gives each connection to the one that has the fewest. */
import type { Socket } from 'node:net';
import { Worker } from 'node:worker_threads';
import type { Logger } from 'pino';
import { addon } from '../../runtime/addon.js';
import { collectGarbage } from '../../runtime/garbage.js';
import type { ThreadCalls, ThreadSetup } from '../contract.js';
import { QueueCounters } from '../queue-counters.js';
import { Rpc } from '../rpc.js';
import type { BackEnd } from './back-end.js';

/** Another front end is started once each has this many connections. */
const CONNECTIONS_EACH = 4;
/** One that dies as it starts must not be started again without pause. */
const RESTART_MS = 200;
/** V8 would let each thread's young objects take 48 MB, and keep that. */
const YOUNG_MEGABYTES = 12;
/** V8 frees the buffers that it has collected a moment later. */
const SWEEP_MS = 100;

interface FrontEnd {
  place: number;
  rpc: Rpc<ThreadCalls>;
  /** Fails if it dies before it can serve. */
  ready: Promise<void>;
  isReady: boolean;
}

export interface FrontEndsOptions {
  backEnd: BackEnd;
  setup: Omit<ThreadSetup, 'place'>;
  log: Logger;
  /** Takes whole lines that a front end has logged. */
  writeLog(lines: string): void;
}

export class FrontEnds {
  readonly #options: FrontEndsOptions;
  readonly #all = new Map<number, FrontEnd>();
  #mostStarted: number;
  #isStopping = false;

  constructor(options: FrontEndsOptions) {
    this.#options = options;
    this.#mostStarted = options.setup.connections.length;
  }

  /** Resolves once there is one that can serve. */
  start(): Promise<void> {
    return this.#choose().ready;
  }

  /** The socket must be paused, and is closed here once its front end has a copy. */
  async assign(socket: Socket): Promise<void> {
    const { connections } = this.#options.setup;
    const { place, rpc } = this.#choose();
    Atomics.add(connections, place, 1);
    // Node has no public way to pass a socket to a thread.
    const { fd } = (socket as unknown as { _handle: { fd: number } })._handle;
    try {
      await rpc.call('adopt', fd);
    } catch (error) {
      this.#options.log.error({ err: error }, 'a connection was dropped');
    } finally {
      socket.destroy();
    }
  }

  stop(): void {
    this.#isStopping = true;
  }

  #choose(): FrontEnd {
    const { connections } = this.#options.setup;
    // One that is still starting would keep a connection waiting, so it comes after those that have room.
    const loadOf = ({ place, isReady }: FrontEnd): number =>
      Math.max(Atomics.load(connections, place), isReady ? 0 : CONNECTIONS_EACH - 0.5);
    const [least] = [...this.#all.values()].sort((a, b) => loadOf(a) - loadOf(b));
    if (least && (loadOf(least) < CONNECTIONS_EACH || this.#all.size >= this.#mostStarted)) return least;
    return this.#startOne([...connections.keys()].find((place) => !this.#all.has(place))!);
  }

  #startOne(place: number): FrontEnd {
    const { backEnd, setup, log, writeLog } = this.#options;
    const thread = new Worker(new URL('../front/thread.js', import.meta.url), {
      workerData: { ...setup, place },
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_MEGABYTES },
      // The caller's flags, such as a loader, are not meant for these threads.
      execArgv: [],
    });
    const { parse, compute, write } = backEnd;
    const rpc = new Rpc<ThreadCalls>(thread, {
      parse,
      compute,
      write,
      metrics: () => backEnd.metrics(),
      writeLog,
      rest: () => this.#collectIfIdle(),
    });
    const frontEnd: FrontEnd = { place, rpc, ready: backEnd.addFrontEnd(rpc.call), isReady: false };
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
      this.#forget(frontEnd);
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
  #collectIfIdle(): void {
    if (new QueueCounters(this.#options.setup.queueCounters).total('requests') > 0) return;
    collectGarbage();
    setTimeout(() => addon().trimHeap({}), SWEEP_MS).unref();
  }

  #forget({ place, rpc }: FrontEnd): void {
    const { backEnd, setup } = this.#options;
    this.#all.delete(place);
    backEnd.removeFrontEnd(rpc.call);
    new QueueCounters(setup.queueCounters).clear(place);
    Atomics.store(setup.connections, place, 0);
  }
}
