/** Reading large bodies and writing large replies, on the pool. */
import { type ForestParts, forestOnThisThread } from '../../forest/transfer.js';
import { defineTask } from '../../pool/task.js';
import { share } from '../../runtime/memory.js';
import { parse, type RawRequest, type Reply, write } from '../protocol/request-steps.js';

export const parseBody = defineTask(
  import.meta.url,
  'parseBody',
  async ({ parts, request }: { parts: ForestParts; request: RawRequest }) => {
    const parsed = await parse(forestOnThisThread(parts), request);
    return { ...parsed, input: { ...parsed.input, data: share(parsed.input.data) } };
  },
);

export const writeReply = defineTask(
  import.meta.url,
  'writeReply',
  async ({ parts, reply }: { parts: ForestParts; reply: Reply }) => {
    const written = await write(forestOnThisThread(parts), reply);
    return { ...written, body: share(written.body) };
  },
);
