/** What a server says of itself at /metrics. */
import { send } from './client.js';
import type { Server } from './server.js';

export interface Gauges {
  residentBytes: number;
  queueBytes: number;
  reloads: number;
  failedReloads: number;
}

export async function gaugesOf({ origin }: Server): Promise<Gauges> {
  const lines = (await send({ url: `${origin}/metrics` })).body.toString().split('\n');
  const read = (name: RegExp): number =>
    Number(
      lines
        .find((line) => name.test(line))
        ?.split(' ')
        .at(-1) ?? 0,
    );
  return {
    residentBytes: read(/^process_resident_memory_bytes /),
    queueBytes: read(/^eforest_queue_bytes /),
    reloads: read(/^eforest_reloads_total.*"loaded"/),
    failedReloads: read(/^eforest_reloads_total.*"failed"/),
  };
}
