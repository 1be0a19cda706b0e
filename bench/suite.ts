/** What a suite of benchmarks is. */
import type { ReadOptions } from '../src/index.js';
import type { Pace } from './measure.js';
import type { Identity, Section } from './report/report.js';

export interface Settings {
  /** The user's model, in place of one that is trained here. */
  model?: string | undefined;
  /** The user's files of rows, and how to read them. */
  data?: string[] | undefined;
  reading?: ReadOptions | undefined;
  /** The rows a second to size a server for, and the rows in its requests. */
  rate?: number | undefined;
  batch?: number[] | undefined;
  /** The most that any pool gets, unless a case says otherwise. */
  workers: number;
  /** The counts of cores to predict for. */
  cores: number[];
  minutes: number;
  /** Tiny sizes and few rounds, to see that everything runs. */
  quick: boolean;
}

export type Case = () => Promise<Section | Section[]>;

export interface Suite {
  name: string;
  /** How long it aims to take, unless it is told otherwise. */
  minutes: number;
  /** The same for a quick run, where the usual few seconds would show nothing. */
  quickMinutes?: number;
  /** Loads what the cases share. */
  open(
    settings: Settings,
  ): Promise<{ workload: Identity; cases: Record<string, Case>; close?(): Promise<void> }>;
}

/** Thrown by a case that lacks a data set or a peer. The message says how to mend that. */
export class Skipped extends Error {}

/** The pace of a measurement that gets `share` of its suite's time. */
export const paceOf = ({ minutes, quick }: Settings, share: number): Pace => ({
  seconds: 60 * minutes * share,
  leastRounds: quick ? 2 : 3,
});

const QUICK_DIVISOR = 50;

/** A count of rows or trees, which a quick run shrinks. */
export const sizeFor = ({ quick }: Settings, full: number): number =>
  quick ? Math.ceil(full / QUICK_DIVISOR) : full;

/** For what several cases share, which is only made if one of them runs. */
export function once<Result>(make: () => Result): () => Result {
  let made: Result | undefined;
  return () => (made ??= make());
}
