/** All that Redis carries of a shard. Its arrays are parts in the store. */
import { createRequire } from 'node:module';
import type { TaskName } from '../engine/tasks/codec.js';
import type { Dtype } from '../runtime/dtype.js';

export const QUEUE = 'eforest';

/** Only within one version do the same shards give the same bytes. */
export const VERSION: string = createRequire(import.meta.url)('eforest/package.json').version;

/** The tasks that are worth sending away, and the arrays that each fills. The rest run where the data is. */
export const OUTPUTS = {
  grow: ['leaves', 'checksums', 'nodes'],
  encode: ['codes'],
  decode: ['values'],
  repair: ['mended'],
} as const satisfies Partial<Record<TaskName, readonly string[]>>;

export type RemoteTask = keyof typeof OUTPUTS;
export const isRemoteTask = (task: string): task is RemoteTask => Object.hasOwn(OUTPUTS, task);

export interface Part {
  /** A digest of its bytes. */
  id: string;
  bytes: number;
  checksum: number;
}

/** A `dtype` of null is a DataView. */
export interface Shard {
  version: string;
  /** The folder of the whole job, within the store. */
  job: string;
  task: RemoteTask;
  fields: Record<string, unknown>;
  inputs: (Part & { name: string; dtype: Dtype | null })[];
  outputs: { name: string; dtype: Dtype | null; bytes: number }[];
}
