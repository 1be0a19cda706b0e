/** Requests whose replies are all read, which autocannon cannot do for bytes. */
import { Agent, type IncomingHttpHeaders, request } from 'node:http';
import { now } from '../measure.js';

/** Plain data, so that it can go to another thread. Without a body it is a GET. */
export interface Call {
  url: string;
  headers?: Record<string, string>;
  body?: Uint8Array;
}

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
  milliseconds: number;
}

export const TIMEOUT_SECONDS = 60;

// Idle connections are dropped before the server would drop them, so none is lost while being reused.
const agent = new Agent({ keepAlive: true, timeout: 1000 * TIMEOUT_SECONDS });

export function send({ url, headers, body }: Call): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const start = now();
    const outgoing = request(url, { agent, headers, method: body ? 'POST' : 'GET' }, (incoming) => {
      const chunks: Buffer[] = [];
      incoming.on('data', (chunk) => chunks.push(chunk)).on('error', reject);
      incoming.on('end', () => {
        const milliseconds = 1000 * (now() - start);
        const { statusCode, headers } = incoming;
        resolve({ status: statusCode!, headers, body: Buffer.concat(chunks), milliseconds });
      });
    });
    outgoing.on('timeout', () =>
      outgoing.destroy(new Error(`No reply from ${url} in ${TIMEOUT_SECONDS} s.`)),
    );
    outgoing.on('error', reject).end(body);
  });
}
