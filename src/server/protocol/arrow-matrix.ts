/** A plain matrix in Arrow, which needs none of the work that a table's cells do. */
import type * as Flechette from '@uwdata/flechette';
import { numberedName } from '../../data/cells/words.js';
import { loadArrow } from '../../data/formats/arrow/arrow.js';
import { messagesIn } from '../../data/formats/arrow/messages.js';
import type { Library } from '../../data/formats/arrow/types.js';
import { FINGERPRINT_KEY } from '../../data/formats/typed/header.js';
import { treeName } from '../../data/infer/matrix-schemas.js';
import { checkShape, type Matrix, rowCount, widthOf } from '../../data/rows/matrix.js';
import { dtypeOf, type TypedArray, viewAs } from '../../runtime/dtype.js';
import { copyBytes } from '../../runtime/memory.js';
import { bytesOf } from './packed.js';
import type { Room } from './room.js';

type Field = 'rows' | 'codes';

type Sink = NonNullable<NonNullable<Parameters<Library['tableToIPC']>[1]>['sink']>;

/** More than a column's name, type, place and padding take. */
const COLUMN_BYTES = 512;
const NAME_OF = { rows: numberedName, codes: treeName };
/** The rows that are turned together, so that they stay in the cache. */
const STRIP_ROWS = 256;

function hasPlainFields({ Type }: Library, { fields }: Flechette.Schema, field: Field): boolean {
  const isPlain = (type: Flechette.DataType): boolean =>
    (type.typeId === Type.Int && type.bitWidth < 64) || (type.typeId === Type.Float && type.precision > 0);
  const [first] = fields;
  if (first?.type.typeId === Type.FixedSizeList)
    return fields.length === 1 && isPlain(first.type.children[0]!.type);
  return (
    first !== undefined && fields.every(({ name, type }, c) => name === NAME_OF[field](c) && isPlain(type))
  );
}

/** Copies between `columns` and the row-major `cells`. */
function turn(to: 'rows' | 'columns', columns: readonly TypedArray[], rows: number, cells: TypedArray): void {
  const width = columns.length;
  for (let begin = 0; begin < rows; begin += STRIP_ROWS) {
    const end = Math.min(begin + STRIP_ROWS, rows);
    for (let c = 0; c < width; c++) {
      const column = columns[c]!;
      let at = begin * width + c;
      if (to === 'rows') for (let row = begin; row < end; row++, at += width) cells[at] = column[row]!;
      else for (let row = begin; row < end; row++, at += width) column[row] = cells[at]!;
    }
  }
}

function plainTable(arrow: Library, body: Buffer, field: Field): Flechette.Table | undefined {
  try {
    // The schema comes first, since other types can swell as they are decoded.
    const [opening] = messagesIn(body);
    return hasPlainFields(arrow, arrow.tableFromIPC(opening!.bytes).schema, field)
      ? arrow.tableFromIPC(body)
      : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Takes numbers of one type, with no null: one column of lists of a fixed size, which is `packed`, or
 * columns that are named as eforest names them. Gives undefined for all else, which the reader of files takes or refuses.
 */
export async function readArrowMatrix(
  body: Buffer,
  field: Field,
  fingerprint: string | undefined,
  room: Room,
): Promise<{ rows: Matrix; packed: boolean } | undefined> {
  const arrow = await loadArrow();
  const table = plainTable(arrow, body, field);
  const [type, first] = [table?.schema.fields[0]?.type, table?.children[0]?.data];
  if (!table || !first?.length) return undefined;
  if (fingerprint && (table.schema.metadata?.get(FINGERPRINT_KEY) ?? fingerprint) !== fingerprint)
    return undefined;
  const stride = type?.typeId === arrow.Type.FixedSizeList ? type.stride : undefined;
  const [rows, width] = checkShape([table.numRows, stride ?? table.numCols]) as [number, number];
  const leafOf = (batch: Flechette.Batch<unknown>) => (stride ? batch.children![0]! : batch);
  const like = leafOf(first[0]!).values as TypedArray;
  const fits = (batch: Flechette.Batch<unknown>, b: number): boolean => {
    const { values, nullCount } = leafOf(batch);
    const isWhole = batch.nullCount + nullCount === 0 && values!.length >= first[b]!.length * (stride ?? 1);
    return isWhole && values!.constructor === like.constructor;
  };
  const bytes = rows * width * like.BYTES_PER_ELEMENT;
  if (!(bytes <= body.length) || !table.children.every(({ data }) => data.every(fits))) return undefined;

  const data = viewAs(dtypeOf(like), room.bytes(bytes).buffer, 0, rows * width);
  let at = 0;
  for (const [b, { length }] of first.entries()) {
    const columns = table.children.map((column) => leafOf(column.data[b]!).values as TypedArray);
    if (stride) copyBytes(columns[0]!.subarray(0, length * width), data.subarray(at));
    else turn('rows', columns, length, data.subarray(at));
    at += length * width;
  }
  return { rows: { data, shape: [rows, width] }, packed: stride !== undefined };
}

function sinkInto(memory: DataView): Sink {
  const bytes = bytesOf(memory);
  let length = 0;
  const write = (part: Uint8Array): void => {
    length += Buffer.prototype.copy.call(part, bytes, length);
  };
  return { write, pad: (count) => write(new Uint8Array(count)), finish: () => bytes.subarray(0, length) };
}

/** As one column of lists if it is `packed`, and else as a file would have it. */
export async function writeArrowMatrix(
  matrix: Matrix,
  field: Field,
  packed: boolean,
  fingerprint: string,
  room: Room,
): Promise<Uint8Array> {
  const arrow = await loadArrow();
  const [{ data }, rows, width] = [matrix, rowCount(matrix), widthOf(matrix)];
  const [dtype, size] = [dtypeOf(data), data.BYTES_PER_ELEMENT];
  const type = arrow[dtype]();
  const batchOf = (type: Flechette.DataType, length: number, content: object) =>
    new arrow.Batch({ length, nullCount: 0, type, validity: new Uint8Array(), ...content });
  let columns: [string, Flechette.Column<unknown>][];
  if (packed) {
    const list = arrow.fixedSizeList(type, width);
    const children = [batchOf(type, data.length, { values: data })];
    columns = [[field, new arrow.Column([batchOf(list, rows, { children })], list)]];
  } else {
    const { buffer } = room.bytes(data.byteLength);
    const arrays = Array.from({ length: width }, (_, c) => viewAs(dtype, buffer, c * rows * size, rows));
    turn('columns', arrays, rows, data);
    columns = arrays.map((values, c) => [
      NAME_OF[field](c),
      new arrow.Column([batchOf(type, rows, { values })], type),
    ]);
  }
  const table = arrow.tableFromColumns(columns);
  if (field === 'codes' && fingerprint) table.schema.metadata = new Map([[FINGERPRINT_KEY, fingerprint]]);
  return arrow.tableToIPC(table, {
    format: 'stream',
    sink: sinkInto(room.bytes(data.byteLength + (columns.length + 4) * COLUMN_BYTES)),
  })!;
}
