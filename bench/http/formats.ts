/** A client's side of each kind of body. */
import { isDeepStrictEqual } from 'node:util';
import { Packr } from 'msgpackr';
import { npyHeader } from '../../src/data/formats/npy.js';
import { toNested } from '../../src/data/rows/matrix.js';
import type { Matrix } from '../../src/index.js';
import { dtypeOf } from '../../src/runtime/dtype.js';
import { bytesOf } from '../data.js';

type Field = 'rows' | 'codes';

interface Format {
  type: string;
  body(field: Field, matrix: Matrix): Buffer;
  holds(reply: Buffer, field: Field, matrix: Matrix): boolean;
}

const msgpack = new Packr({ useRecords: false });

const npyOf = ({ data, shape }: Matrix): Buffer =>
  Buffer.concat([npyHeader(dtypeOf(data), shape), bytesOf(data)]);

export const FORMATS = {
  json: {
    type: 'application/json',
    body: (field, matrix) => Buffer.from(JSON.stringify({ [field]: toNested(matrix) })),
    holds: (reply, field, matrix) => isDeepStrictEqual(JSON.parse(reply.toString())[field], toNested(matrix)),
  },
  msgpack: {
    type: 'application/msgpack',
    body: (field, { data, shape }) =>
      Buffer.from(msgpack.pack({ [field]: { dtype: dtypeOf(data), shape, data: bytesOf(data) } })),
    holds: (reply, field, { data }) => bytesOf(data).equals(msgpack.unpack(reply)[field].data),
  },
  npy: {
    type: 'application/x-npy',
    body: (_, matrix) => npyOf(matrix),
    holds: (reply, _, matrix) => reply.equals(npyOf(matrix)),
  },
} satisfies Record<string, Format>;

export type FormatName = keyof typeof FORMATS;
