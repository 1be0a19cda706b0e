/** Requests, each with the one reply that is right. */
import { rowCount } from '../../src/data/rows/matrix.js';
import { EforestError } from '../../src/index.js';
import { share } from '../../src/runtime/memory.js';
import { bytesOf, takeRows, withHoles } from '../data.js';
import { ensure, type RoundTrip, type Route } from '../jobs.js';
import { type Call, type Exchange, send } from './client.js';
import type { Format } from './formats.js';

/** Small requests take turns, since one row over and over would find its paths in the cache. */
const VARIED_ROWS = 32;

/** Later replies must repeat the bytes of this first one. */
export async function learn(call: Call): Promise<Exchange> {
  const chunks: Buffer[] = [];
  const status = await send(call, (chunk) => chunks.push(chunk));
  const reply = Buffer.concat(chunks);
  if (status !== 200) {
    const { code, message } = JSON.parse(reply.toString());
    throw new EforestError(code, `The server refused a body of ${call.headers['content-type']}: ${message}`);
  }
  return { ...call, body: share(call.body), right: share(reply) };
}

/** A reply that is a packed matrix must hold the library's result. */
export async function exchangesOf(
  model: string,
  route: Route,
  { forest, rows, codes, decoded }: RoundTrip,
  count: number,
  { type, packs, body }: Format,
): Promise<Exchange[]> {
  const [field, input] = route === 'decode' ? (['codes', codes] as const) : (['rows', rows] as const);
  const result = route === 'encode' ? codes : route === 'decode' ? decoded : undefined;
  const exchanges: Exchange[] = [];
  for (let first = 0; first < Math.min(VARIED_ROWS, rowCount(rows)); first += count) {
    const batch = takeRows(input, count, first);
    const sent = await body(field, route === 'fill' ? withHoles(batch, first) : batch);
    const exchange = await learn({ url: `${model}/${route}`, headers: { 'content-type': type }, body: sent });
    if (result && packs && forest.schema.kind === 'matrix') {
      const isRight = bytesOf(exchange.right).includes(bytesOf(takeRows(result, count, first).data));
      ensure(isRight, `the library's result from ${exchange.url}`);
    }
    exchanges.push(exchange);
  }
  return exchanges;
}
