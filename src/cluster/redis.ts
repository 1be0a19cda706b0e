/** The connection to Redis. Its URL may hold a password, so messages have only the host. */
import { Redis } from 'ioredis';
import { EforestError, messageOf } from '../errors.js';
import { unlessAborted } from '../runtime/signals.js';

const RECONNECT_MS = 250;
const ANSWER_SECONDS = 5;

export interface Connection {
  redis: Redis;
  host: string;
}

function clientFor(url: string): Redis {
  try {
    if (/^rediss?:\/\//.test(url) && new URL(url).hostname) {
      return new Redis(url, {
        lazyConnect: true,
        maxRetriesPerRequest: null,
        retryStrategy: () => RECONNECT_MS,
      });
    }
  } catch {
    // The parser's error would quote the URL.
  }
  throw new EforestError(
    'BAD_OPTION',
    'Expected a URL such as redis://HOST:6379 or rediss://:PASSWORD@HOST for Redis, with the password percent-encoded.',
  );
}

/** The first attempt must succeed. After that, commands wait while it reconnects. */
export async function connect(url: string): Promise<Connection> {
  const redis = clientFor(url);
  const { host } = new URL(url);
  const patience = AbortSignal.timeout(1000 * ANSWER_SECONDS);
  let cause: unknown;
  redis.on('error', (error) => {
    cause ??= error;
  });
  try {
    await unlessAborted(redis.connect(), patience);
    // Where Redis refuses the database, the client would go on in database 0.
    if (redis.options.db) await unlessAborted(redis.select(redis.options.db), patience);
    return { redis, host };
  } catch (error) {
    redis.disconnect();
    if (patience.aborted) cause ??= `it did not answer within ${ANSWER_SECONDS} s`;
    const reason = messageOf(cause ?? error) || (cause as NodeJS.ErrnoException).code;
    throw new EforestError('CLUSTER', `Cannot use Redis at ${host}: ${reason}.`.replace(/\.\.$/, '.'));
  }
}

export const refusal = ({ host }: Connection, what: string, error: unknown): EforestError =>
  new EforestError('CLUSTER', `Redis at ${host} refused ${what}: ${messageOf(error)}`);

/** Whether an access rule is the cause, which no retry mends. */
export const isForbidden = (error: unknown): boolean =>
  /NOPERM|The user executing the script/.test(messageOf(error));
