/** A client's side of each format of body. A matrix is packed wherever the format allows. */
import { Packr } from 'msgpackr';
import { writeToBuffer } from '../../src/data/io/write.js';
import { toNested } from '../../src/data/rows/matrix.js';
import { type Matrix, Table } from '../../src/index.js';
import { dtypeOf } from '../../src/runtime/dtype.js';
import { writeArrowMatrix } from '../../src/server/protocol/arrow-matrix.js';
import { ARROW_TYPE, CSV_TYPE, JSON_TYPE, MSGPACK_TYPE, NPY_TYPE } from '../../src/server/protocol/bodies.js';
import { NEW_MEMORY } from '../../src/server/protocol/room.js';
import { bytesOf } from '../data.js';

export type Field = 'rows' | 'codes';

export interface Format {
  name: string;
  type: string;
  /** Whether a matrix travels as its own bytes. */
  packs: boolean;
  body(field: Field, rows: Matrix): Uint8Array | Promise<Uint8Array>;
}

const msgpack = new Packr({ useRecords: false });

const packed = ({ data, shape }: Matrix) => ({ dtype: dtypeOf(data), shape, data: bytesOf(data) });

const asFile =
  (format: string): Format['body'] =>
  (field, rows) =>
    writeToBuffer(format, rows, { codes: field === 'codes' });

export const FORMATS = {
  json: {
    name: 'JSON',
    type: JSON_TYPE,
    packs: false,
    body: (field, rows) =>
      Buffer.from(JSON.stringify({ [field]: rows instanceof Table ? rows : toNested(rows) })),
  },
  csv: { name: 'CSV', type: CSV_TYPE, packs: false, body: asFile('csv') },
  msgpack: {
    name: 'msgpack',
    type: MSGPACK_TYPE,
    packs: true,
    body: (field, rows) => msgpack.pack({ [field]: rows instanceof Table ? rows.records() : packed(rows) }),
  },
  npy: { name: 'npy', type: NPY_TYPE, packs: true, body: asFile('npy') },
  arrow: {
    name: 'Arrow',
    type: ARROW_TYPE,
    packs: true,
    body: (field, rows) =>
      rows instanceof Table
        ? asFile('arrows')(field, rows)
        : writeArrowMatrix(rows, field, true, '', NEW_MEMORY),
  },
} satisfies Record<string, Format>;

export const ARROW_BY_COLUMN: Format = { ...FORMATS.arrow, name: 'Arrow by column', body: asFile('arrows') };
