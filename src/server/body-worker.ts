/** The entry of a body thread, which reads large bodies and writes large replies. */
import { move, transferableSymbol, valueSymbol } from 'piscina';
import type { Matrix } from '../data/rows/matrix.js';
import { EforestError, type ErrorCode } from '../errors.js';
import { type ForestTransfer, fromTransfer } from '../forest/transfer.js';
import { share } from '../runtime/memory.js';
import { lowerPriority } from '../runtime/priority.js';
import type { Options } from './protocol/operations.js';
import {
  type Parsed,
  parse,
  type RawRequest,
  type ReplyForm,
  revive,
  run,
  type WrittenReply,
  write,
} from './protocol/request-steps.js';

export interface BodyJobs {
  parse(request: RawRequest): Promise<Parsed>;
  write(call: { result: Matrix; form: ReplyForm }): Promise<WrittenReply>;
  runAndWrite(call: {
    forest: ForestTransfer;
    input: Matrix;
    options: Options;
    form: ReplyForm;
  }): Promise<WrittenReply>;
}

export type BodyJob = {
  [Name in keyof BodyJobs]: { name: Name; call: Parameters<BodyJobs[Name]>[0] };
}[keyof BodyJobs];

/** An error that is thrown across threads loses its class and its code. */
export type Outcome<Value> = { value: Value } | { refusal: { code: ErrorCode; message: string } };

lowerPriority();

const jobs: BodyJobs = {
  async parse(request) {
    const parsed = await parse(request);
    return { ...parsed, input: { ...parsed.input, data: share(parsed.input.data) } };
  },
  write: ({ result, form }) => write(revive(result), form),
  runAndWrite: async ({ forest, input, options, form }) =>
    write(await run(fromTransfer(forest), revive(input), options, form), form),
};

/** Hands the reply's bytes over without a copy on the main thread. Their buffer may be the packer's own, so it is copied here. */
function moved({ body, warnings }: WrittenReply): object {
  const own = new Uint8Array(body);
  const outcome: Outcome<WrittenReply> = { value: { body: own, warnings } };
  return move({ [transferableSymbol]: [own.buffer], [valueSymbol]: outcome });
}

export default async function work({ name, call }: BodyJob): Promise<object> {
  try {
    const value = await jobs[name](call as never);
    return 'body' in value ? moved(value) : { value };
  } catch (error) {
    if (!(error instanceof EforestError)) throw error;
    return { refusal: { code: error.code, message: error.message } };
  }
}
