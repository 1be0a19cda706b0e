/** Reading large bodies and writing large replies, on the pool. */
import { type ForestParts, forestOnThisThread } from '../../forest/transfer.js';
import { defineTask } from '../../pool/task.js';
import { share } from '../../runtime/memory.js';
import { parse, type RawRequest, type Reply, write } from '../protocol/request-steps.js';
import { NEW_MEMORY } from '../protocol/room.js';

export const parseBody = defineTask(
  import.meta.url,
  'parseBody',
  async ({ parts, input }: { parts: ForestParts; input: RawRequest }) => {
    const parsed = await parse(forestOnThisThread(parts), input, NEW_MEMORY);
    return { ...parsed, input: { ...parsed.input, data: share(parsed.input.data) } };
  },
);

export const writeReply = defineTask(
  import.meta.url,
  'writeReply',
  async ({ parts, input }: { parts: ForestParts; input: Reply }) =>
    (await write(forestOnThisThread(parts), input, NEW_MEMORY)).map(share),
);
