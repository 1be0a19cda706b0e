/** All that Redis carries of a shard. Its arrays are parts in the store. */
import { createRequire } from 'node:module';

export const QUEUE = 'eforest';

/** Only within one version do the same shards give the same bytes. */
export const VERSION: string = createRequire(import.meta.url)('eforest/package.json').version;

export interface Part {
  /** A digest of its bytes. */
  id: string;
  bytes: number;
  checksum: number;
}

/** One tile of a job, for another machine. */
export interface Shard {
  version: string;
  /** The folder of the whole job, within the store. */
  job: string;
  task: string;
  /** The task's input in base64, as `toRecord` gives it. Its buffers are the arrays below. */
  input: string;
  units: number;
  /** The size alone of each array that the task fills. */
  arrays: (Part | number)[];
}
