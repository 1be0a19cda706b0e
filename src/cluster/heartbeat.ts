/**
 * How a job learns that some worker can take its shards. Redis's list of clients cannot tell: it has those
 * of every database, and access rules often forbid it.
 */
import type { Redis } from 'ioredis';
import { QUEUE } from './shard.js';

/** Among BullMQ's own keys, so that one access rule covers both. */
const KEY = `bull:${QUEUE}:heartbeat`;
const BEAT_MS = 500;
/** Redis counts this down, which gives a beat's age without comparing the clocks of two machines. */
const LIFE_MS = 60_000;

/** Beats whenever `isAble`, and gives a function that stops. It fails if Redis refuses the first beat. */
export async function startHeartbeat(redis: Redis, isAble: () => boolean): Promise<() => void> {
  const beat = (): Promise<unknown> => redis.set(KEY, '', 'PX', LIFE_MS);
  await beat();
  const timer = setInterval(() => {
    if (redis.status === 'ready' && isAble()) beat().catch(() => {});
  }, BEAT_MS);
  return () => clearInterval(timer);
}

/** How many milliseconds ago any worker last gave a beat. */
export async function heartbeatAge(redis: Redis): Promise<number> {
  const left = await redis.pttl(KEY);
  return left < 0 ? Number.POSITIVE_INFINITY : LIFE_MS - left;
}
