/** The connection to Redis. Its URL may hold a password, so messages have only the host. */
import { Redis } from 'ioredis';
import { EforestError, messageOf } from '../errors.js';

const RECONNECT_MS = 250;

export interface Connection {
  redis: Redis;
  host: string;
}

/** The first attempt must succeed. After that, commands wait while it reconnects. */
export async function connect(url: string): Promise<Connection> {
  if (!URL.canParse(url) || !/^rediss?:$/.test(new URL(url).protocol) || !new URL(url).hostname) {
    throw new EforestError(
      'BAD_OPTION',
      'Expected a URL such as redis://HOST:6379 or rediss://:PASSWORD@HOST for Redis.',
    );
  }
  const { host } = new URL(url);
  const redis = new Redis(url, {
    lazyConnect: true,
    maxRetriesPerRequest: null,
    retryStrategy: () => RECONNECT_MS,
  });
  let cause: unknown;
  redis.on('error', (error) => {
    cause ??= error;
  });
  try {
    await redis.connect();
    return { redis, host };
  } catch (error) {
    redis.disconnect();
    const reason = messageOf(cause ?? error) || (cause as NodeJS.ErrnoException).code;
    throw new EforestError('CLUSTER', `Cannot use Redis at ${host}: ${reason}.`.replace(/\.\.$/, '.'));
  }
}
