/** The entry of a helper thread, which reads large bodies and writes large replies. */
import { move, transferableSymbol, valueSymbol } from 'piscina';
import type { Matrix } from '../data/rows/matrix.js';
import { EforestError, type ErrorCode } from '../errors.js';
import { type Handover, takeOver } from '../forest/transfer.js';
import { share } from '../runtime/memory.js';
import { giveWay } from '../runtime/priority.js';
import type { Options } from './operations.js';
import {
  type Asked,
  arrived,
  type Replying,
  run,
  type Understood,
  understand,
  type Written,
  write,
} from './request-steps.js';

export interface Chores {
  understand(asked: Asked): Promise<Understood>;
  write(call: { result: Matrix; replying: Replying }): Promise<Written>;
  runAndWrite(call: {
    forest: Handover;
    input: Matrix;
    options: Options;
    replying: Replying;
  }): Promise<Written>;
}

export type Errand = {
  [Name in keyof Chores]: { name: Name; call: Parameters<Chores[Name]>[0] };
}[keyof Chores];

/** An error that is thrown across threads loses its class and its code. */
export type Outcome<Value> = { value: Value } | { refusal: { code: ErrorCode; message: string } };

giveWay();

const chores: Chores = {
  async understand(asked) {
    const understood = await understand(asked);
    return { ...understood, input: { ...understood.input, data: share(understood.input.data) } };
  },
  write: ({ result, replying }) => write(arrived(result), replying),
  runAndWrite: async ({ forest, input, options, replying }) =>
    write(await run(takeOver(forest), arrived(input), options, replying), replying),
};

/** Hands the reply's bytes over without a copy on the main thread. Their buffer may be the packer's own, so it is copied here. */
function moved({ body, warnings }: Written): object {
  const own = new Uint8Array(body);
  const outcome: Outcome<Written> = { value: { body: own, warnings } };
  return move({ [transferableSymbol]: [own.buffer], [valueSymbol]: outcome });
}

export default async function work({ name, call }: Errand): Promise<object> {
  try {
    const value = await chores[name](call as never);
    return 'body' in value ? moved(value) : { value };
  } catch (error) {
    if (!(error instanceof EforestError)) throw error;
    return { refusal: { code: error.code, message: error.message } };
  }
}
