/** What many machines would make of a job, from its measured costs. */
import { planGrowth } from '../../src/engine/plan.js';

/** Seconds and bytes, for one count of rows. */
export interface Job {
  rows: number;
  trees: number;
  /** Before the first shard is sent. */
  setUp: number;
  /** On one core. */
  eachTree: number;
  /** What it takes the submitting machine. */
  submitting: { eachShard: number; eachTree: number };
  /** What each machine reads from the store, and what comes back through it. */
  inputBytes: number;
  treeBytes: number;
}

export const MACHINE_CORES = 16;
export const STORE_BYTES_PER_SECOND = 1.25e9;
/** The most that a forest may have. */
const LONG_JOB_TREES = 100_000;

/** The job with so many rows that growing takes one machine `seconds`. All but a shard's cost grows with them. */
export function lengthened(job: Job, seconds: number): Job {
  const factor = (seconds * MACHINE_CORES) / (LONG_JOB_TREES * job.eachTree);
  return {
    rows: Math.round(factor * job.rows),
    trees: LONG_JOB_TREES,
    setUp: factor * job.setUp,
    eachTree: factor * job.eachTree,
    submitting: { ...job.submitting, eachTree: factor * job.submitting.eachTree },
    inputBytes: factor * job.inputBytes,
    treeBytes: factor * job.treeBytes,
  };
}

/** Growing, the submitter's work and the trees' way through the store overlap, so the slowest counts. */
export function predict(job: Job, machines: number) {
  const { trees, setUp, eachTree, inputBytes, treeBytes } = job;
  const shards = planGrowth(trees, 1e9 * eachTree, {
    workers: machines * MACHINE_CORES,
    isRemote: true,
  }).tiles;
  const treesOfBusiest = Math.ceil(shards.length / machines) * (trees / shards.length);
  const sending = (machines * inputBytes) / STORE_BYTES_PER_SECOND;
  const growing = Math.ceil(treesOfBusiest / MACHINE_CORES) * eachTree;
  const submitting = shards.length * job.submitting.eachShard + trees * job.submitting.eachTree;
  // Each tree is written once and read once.
  const returning = (2 * trees * treeBytes) / STORE_BYTES_PER_SECOND;
  const total = setUp + sending + Math.max(growing, submitting, returning);
  const alone = setUp + Math.ceil(trees / MACHINE_CORES) * eachTree;
  return { shards: shards.length, sending, growing, submitting, returning, total, speedUp: alone / total };
}
