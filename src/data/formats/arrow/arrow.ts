/** Arrow's file and stream, through flechette. A record batch is a piece. */
import { createRequire } from 'node:module';
import type { Batch, Column } from '@uwdata/flechette';
import { EforestError } from '../../../errors.js';
import { DTYPES, isDtype, isTypedArray } from '../../../runtime/dtype.js';
import { checkMemory } from '../../../runtime/memory.js';
import type { Source } from '../../../runtime/source.js';
import { decodeUtf8 } from '../../../runtime/utf8.js';
import { inBytes } from '../../../wording.js';
import { DistinctTexts } from '../../bytes/texts.js';
import {
  ABSENT,
  type Block,
  cellAt,
  emptyVector,
  joinVectors,
  labelsOf,
  NUMBER,
  OTHER,
  type Vector,
} from '../../cells/block.js';
import type { StoredType } from '../../rows/stored.js';
import { type Chunks, type Encoded, type Format, type Piece, pieceOf, type SplitOptions } from '../format.js';
import type { Layout, Sheet } from '../sheet.js';
import { bufferOf } from '../text.js';
import { type Decoding, storedValues, vectorOfStored } from '../typed/cells.js';
import { headerOf, type Use, unreadable } from '../typed/header.js';
import {
  BATCH,
  DICTIONARY,
  END_OF_STREAM,
  footerOf,
  MAGIC,
  type Message,
  messagesIn,
  numberAt,
  readMessages,
  SCHEMA,
} from './messages.js';
import { arrowTypeOf, columnsOfSchema, type Library, tableOf } from './types.js';

/** Nothing is rounded on its way out of the library. */
const EXACT = { useBigInt: true, useBigIntTimestamp: true, useDecimalInt: true };
const notArrow = unreadable('an Arrow');

/** What the batch that is being decoded may still unpack to. Flechette's codecs are global, and it decodes at once. */
let bytesLeft = 0;

function unpacking(decode: (bytes: Uint8Array, length: number) => Uint8Array) {
  return (bytes: Uint8Array, length: number): Uint8Array => {
    bytesLeft -= length;
    if (bytesLeft < 0)
      throw new EforestError(
        'LIMIT',
        'It unpacks to more bytes than are allowed. Send fewer rows at a time.',
      );
    checkMemory(length, 'A record batch');
    return decode(bytes, length);
  };
}

/** The library's own loop over a frame copies a block that did not shrink byte by byte, and most numbers do not. */
function unpackFrame(lz4: typeof import('lz4js'), frame: Buffer, length: number): Uint8Array {
  const [bytes, flags] = [new Uint8Array(length), frame[4]!];
  let done = 0;
  for (let at = 7 + (flags & 8); frame.readUInt32LE(at) > 0; ) {
    const [size, isStored] = [frame.readUInt32LE(at) % 2 ** 31, frame[at + 3]! >= 0x80];
    if (at + 4 + size > frame.length) break;
    done = isStored
      ? done + frame.copy(bytes, done, at + 4, at + 4 + size)
      : lz4.decompressBlock(frame, bytes, at + 4, size, done);
    at += 4 + size + (flags & 16 ? 4 : 0);
  }
  if (done !== length) throw new Error('a buffer unpacks to another length than it claims');
  return bytes;
}

let loaded: Library | undefined;

export async function loadArrow(): Promise<Library> {
  if (loaded) return loaded;
  // `import` would open all their files at once, on each of a server's threads.
  const require = createRequire(import.meta.url);
  const arrow: Library = require('@uwdata/flechette');
  const lz4: typeof import('lz4js') = require('lz4js');
  const { decompressZstd }: typeof import('hyparquet-compressors') = require('hyparquet-compressors');
  arrow.setCompressionCodec(arrow.CompressionType.LZ4_FRAME, {
    encode: (bytes) => lz4.compress(bytes),
    decode: unpacking((bytes, length) => unpackFrame(lz4, bufferOf(bytes), length)),
  });
  const decode = unpacking((bytes, length) => decompressZstd(bytes, new Uint8Array(length)));
  arrow.setCompressionCodec(arrow.CompressionType.ZSTD, { encode: (bytes) => bytes, decode });
  loaded = arrow;
  return arrow;
}

/** Each valid row gets the place among the others that `placeOf` gives. */
function placeLabels(
  { values, forms, others }: Vector,
  isValid: Decoding['isValid'],
  placeOf: (row: number) => number,
): void {
  for (let row = 0; row < forms.length; row++) {
    if (isValid?.(row) === false) continue;
    const place = placeOf(row);
    if (!(place >= 0 && place < others.length)) throw new Error('a label lies outside its dictionary');
    forms[row] = OTHER;
    values[row] = place;
  }
}

function placeTexts(
  vector: Vector,
  bytes: Uint8Array,
  offsets: Int32Array | BigInt64Array,
  isValid: Decoding['isValid'],
): void {
  // The low half of an offset of 64 bits is all of it, for any batch that an array can hold.
  const ends = new Int32Array(offsets.buffer, offsets.byteOffset, offsets.byteLength / 4);
  const step = offsets.BYTES_PER_ELEMENT / 4;
  const texts = new DistinctTexts(bytes);
  placeLabels(vector, isValid, (row) => {
    const begin = ends[step * row]!;
    const end = ends[step * row + step]!;
    if (!(begin >= 0 && begin <= end && end <= bytes.length)) return -1;
    const place = texts.numberOf(begin, end);
    if (place === vector.others.length) vector.others.push(decodeUtf8(bytes.subarray(begin, end)));
    return place;
  });
}

function vectorOfBatch(batch: Batch<unknown>, stored: StoredType, reading: Decoding): Vector {
  const { length, values, offsets, nullCount, validity } = batch;
  const isValid =
    nullCount > 0 && validity?.length
      ? (row: number) => ((validity[row >> 3]! >> (row & 7)) & 1) === 1
      : undefined;
  if (stored.name === 'category' || stored.name === 'boolean' || (stored.name === 'text' && offsets)) {
    const vector = emptyVector(length, stored);
    if (stored.name === 'category') {
      const { dictionary } = batch as unknown as { dictionary: Column<unknown> };
      const labels = dictionary.data.map((part) => vectorOfBatch(part, stored.item, reading));
      vector.others = labels.flatMap((part) => Array.from(part.forms, (_, at) => cellAt(part, at)));
      placeLabels(vector, isValid, (row) => Number(values![row]));
    } else if (stored.name === 'boolean') {
      vector.others = [false, true];
      placeLabels(vector, isValid, (row) => ((values as Uint8Array)[row >> 3]! >> (row & 7)) & 1);
    } else {
      placeTexts(vector, values as Uint8Array, offsets as Int32Array, isValid);
    }
    return vector;
  }
  const isFlat = isTypedArray(values) && (isDtype(stored.name) || stored.name === 'date' || 'unit' in stored);
  if (isFlat && values.length < length) throw new Error('a column lacks rows');
  return vectorOfStored(
    isFlat ? values.subarray(0, length) : Array.from({ length }, (_, row) => batch.at(row)),
    stored,
    { ...reading, isValid },
  );
}

/** Its chunks are the schema, the dictionaries and one batch. */
interface ArrowPiece extends Piece {
  uses: Use[];
  first: number;
  mostBytes: number;
}

async function parse({ chunks, uses, first, mostRows: rows, mostBytes }: ArrowPiece): Promise<Block> {
  const arrow = await loadArrow();
  try {
    bytesLeft = mostBytes;
    const table = arrow.tableFromIPC(chunks as Uint8Array[], EXACT);
    const columns = columnsOfSchema(arrow, table.schema);
    const vectors = columns.map(({ name, stored }, c) => {
      const batch = table.children[c]!.data[0]!;
      if (batch.length !== rows) throw new Error('a column lacks rows');
      return uses[c]
        ? vectorOfBatch(batch, stored!, { column: name, isExact: uses[c] === 'exact' })
        : emptyVector(rows, stored);
    });
    return {
      names: columns.map(({ name }) => name.trim()),
      rows,
      vectors,
      first,
      metadata: Object.fromEntries(table.schema.metadata ?? []),
    };
  } catch (error) {
    return notArrow(error);
  }
}

async function* split(source: Source, options: SplitOptions): AsyncGenerator<Piece | ArrowPiece> {
  const arrow = await loadArrow();
  const { mostBytes = Number.POSITIVE_INFINITY } = options;
  const dictionaries = new Map<number, Buffer[]>();
  try {
    const messages = readMessages(source);
    const { value: opening } = await messages.next();
    if (opening?.kind !== SCHEMA) throw new Error('it does not start with a schema');
    const { schema } = arrow.tableFromIPC(opening.bytes);
    const { header, uses } = headerOf(
      columnsOfSchema(arrow, schema),
      Object.fromEntries(schema.metadata ?? []),
      options,
    );
    yield pieceOf(header);
    let [first, seen] = [0, 0];
    for await (const { bytes, kind, header: table } of messages) {
      const number = numberAt(bytes, table, 0);
      seen += bytes.length;
      if (kind === DICTIONARY)
        dictionaries.set(number, [...(numberAt(bytes, table, 2, 1) ? dictionaries.get(number)! : []), bytes]);
      if (kind !== BATCH || number === 0) continue;
      // Nulls and runs take no bytes, so the cells are counted too.
      if ((first + number) * uses.length > mostBytes)
        throw new EforestError(
          'LIMIT',
          `It has more cells than ${inBytes(mostBytes)} can hold. Send fewer rows at a time.`,
        );
      checkMemory(9 * number * uses.length, 'A record batch');
      const fileRows = (first + number) * (source.fillFrom ? source.mostBytes / seen : 1);
      const chunks = [opening.bytes, ...[...dictionaries.values()].flat(), bytes];
      yield {
        chunks,
        mostRows: number,
        fileRows,
        fileCells: Math.max(fileRows * uses.length, seen / 8),
        uses,
        first,
        mostBytes,
      };
      first += number;
    }
  } catch (error) {
    notArrow(error);
  }
}

/** Numbers and labels go straight into their arrays. The library builds the rest, a cell at a time. */
function columnOf(arrow: Library, vector: Vector, stored: StoredType, name: string): Column<unknown> {
  const { forms, others } = vector;
  const isCategory = stored.name === 'category' && !forms.some((form) => form > OTHER);
  // More labels may have come than the file's own index can count.
  const isCramped =
    stored.name === 'category' && others.length > 2 ** (8 * DTYPES[stored.index].BYTES_PER_ELEMENT - 1);
  const type = arrowTypeOf(arrow, isCramped ? { ...stored, index: 'int32' } : stored);
  const dtype = isCategory ? (isCramped ? 'int32' : stored.index) : stored.name;
  // The library gives an empty column no batch, and all of a table's columns must have as many.
  if (isDtype(dtype) && forms.length > 0) {
    const isLong = dtype.endsWith('int64');
    const values = new DTYPES[isLong ? 'int32' : dtype](forms.length * (isLong ? 2 : 1)) as Float64Array;
    const validity = new Uint8Array(Math.ceil(forms.length / 8));
    let [row, nullCount] = [0, forms.length];
    for (; row < forms.length; row++) {
      const value = vector.values[row]!;
      if (forms[row] === ABSENT) continue;
      values[isLong ? 2 * row : row] = value;
      if (isLong) values[2 * row + 1] = Math.floor(value / 2 ** 32);
      const fits = isLong
        ? Number.isSafeInteger(value) && (value >= 0 || dtype === 'int64')
        : dtype[0] === 'f' || values[row] === value;
      if (!fits || (forms[row] !== NUMBER && !isCategory)) break;
      validity[row >> 3]! |= 1 << (row & 7);
      nullCount--;
    }
    if (row === forms.length) {
      const nulls = { nullCount, validity: validity.subarray(0, nullCount && undefined) };
      const batch = new arrow.Batch({ length: row, type, values, ...nulls });
      const dictionary = isCategory && columnOf(arrow, labelsOf(vector), stored.item, name);
      // The library finds a dictionary by the very object of its type.
      if (dictionary) Object.assign(type, { dictionary: dictionary.type });
      return new arrow.Column([Object.assign(batch, dictionary && { dictionary })], type);
    }
  }
  return arrow.columnFromArray(storedValues(vector, stored, name), type, EXACT);
}

interface ArrowPart extends Encoded {
  /** In place of bytes: a file has one dictionary for each column, so it cannot be written before all are known. */
  vectors?: Vector[];
}

async function encode(
  vectors: Vector[],
  layout: Layout,
  format: 'stream' | 'file',
  isPacked: boolean,
): Promise<Uint8Array> {
  const arrow = await loadArrow();
  const columns = vectors.map((vector, c) => columnOf(arrow, vector, layout.types[c]!, layout.names[c]!));
  return arrow.tableToIPC(tableOf(arrow, layout, columns), {
    format,
    codec: isPacked ? arrow.CompressionType.LZ4_FRAME : null,
  })!;
}

/** Each part is a stream of its own. Only the first keeps its schema. */
async function* join(rounds: AsyncIterable<ArrowPart[]>, layout: Layout, isFile: boolean): Chunks {
  const held: Vector[][] = [];
  const batches: Parameters<typeof footerOf>[1][number][] = [];
  let schema: Message | undefined;
  let at = MAGIC.length;
  for await (const round of rounds) {
    for (const { bytes: stream, vectors } of round) {
      if (vectors) held.push(vectors);
      for (const message of vectors ? [] : messagesIn(bufferOf(stream))) {
        const { bytes, kind, body } = message;
        if (kind === SCHEMA && schema?.bytes.equals(bytes)) continue;
        if (kind === SCHEMA && schema)
          throw new EforestError(
            'LIMIT',
            'A category has gained more labels than its type can count. Write Parquet.',
          );
        if (kind === SCHEMA && isFile) yield MAGIC;
        schema ??= message;
        if (kind === BATCH) batches.push({ at, body, length: bytes.length });
        at += bytes.length;
        yield bytes;
      }
    }
  }
  if (schema) return yield isFile ? [END_OF_STREAM, footerOf(schema, batches)] : END_OF_STREAM;
  const whole = layout.names.map((_, c) => joinVectors(held.map((part) => part[c]!)));
  yield await encode(whole, layout, 'file', true);
}

/** Either reads both. As in pyarrow, a file is compressed with LZ4, and a stream is not. */
const formatOf = (name: string, pattern: RegExp, isFile: boolean): Format => ({
  name,
  pattern,
  split,
  parse,
  tableWriter: {
    family: 'typed',
    encode: async ({ vectors }: Sheet, layout): Promise<ArrowPart> =>
      isFile && JSON.stringify(layout.types).includes('"name":"category"')
        ? { bytes: new Uint8Array(), vectors }
        : { bytes: await encode(vectors, layout, 'stream', isFile) },
    join: (rounds, layout) => join(rounds, layout, isFile),
  },
});

export const arrow = formatOf('arrow', /\.(?:arrow|feather)$/, true);
export const arrowStream = formatOf('arrows', /\.arrows$/, false);
