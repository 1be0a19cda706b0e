/** What the main thread and the front ends ask of each other. */
import type { Info } from '../forest/info.js';
import type { ForestTransfer } from '../forest/transfer.js';
import type { MetricsSnapshot } from './metrics.js';
import type { Computation, Computed } from './protocol/operations.js';
import type { Limits, Parsed, RawRequest, Reply } from './protocol/request-steps.js';

export interface Settings extends Limits {
  maxQueueBytes: number;
  /** For a request to arrive, and for its reply to be taken. */
  timeoutMs: number;
  token?: string | undefined;
  /** Where this is set, a browser may use only these host names, beside localhost and addresses. */
  allowedHosts?: readonly string[] | undefined;
}

/** One loading of a model. A request keeps the one that it began with. */
export interface ModelVersion {
  name: string;
  id: number;
  /** Without a table's labels. */
  info: Info;
  canScore: boolean;
  /** Absent for a model that is too large to copy. The back end then does all of its work. */
  transfer: ForestTransfer | undefined;
}

/** The main thread's side. Every array in these calls lies in shared memory. */
export interface BackEndCalls {
  parse(call: { model: number; input: RawRequest }, signal: AbortSignal): Promise<Parsed>;
  compute(call: { model: number; computation: Computation }, signal: AbortSignal): Promise<Computed>;
  write(call: { model: number; input: Reply }, signal: AbortSignal): Promise<Uint8Array[]>;
  /** As JSON: one model, or the list of all. */
  describe(call: { name: string | undefined; mostBytes: number }): string;
  /** Those of the whole server, as text. */
  metrics(): Promise<string>;
}

export interface FrontEndCalls {
  useModel(model: ModelVersion): void;
  /** Resolves once the requests that are under way now have ended. */
  finishRequests(): Promise<void>;
  snapshot(): Promise<MetricsSnapshot>;
  /** Goes on answering, but tells load balancers and clients to go elsewhere. */
  drain(): void;
  /** Asks this many of its clients to connect again, so that another front end gets them. */
  shed(connections: number): void;
  /** Finishes what was accepted, and closes its connections. */
  stop(): Promise<void>;
}

/** What only a front end on a thread of its own does. */
export interface ThreadCalls extends FrontEndCalls {
  /** Takes a copy of a connection's file descriptor, and serves it. */
  adopt(descriptor: number): Promise<void>;
}

export interface ThreadSetup {
  settings: Settings;
  logLevel: string;
  /** Its place in the counters below. */
  place: number;
  queueCounters: Int32Array;
}
