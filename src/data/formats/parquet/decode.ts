/** Decodes one column of one row group. */
import type { ColumnChunk, SchemaElement } from 'hyparquet';
import { isTypedArray } from '../../../runtime/dtype.js';
import { decodeUtf8 } from '../../../runtime/utf8.js';
import { emptyVector, OTHER, type Vector } from '../../cells/block.js';
import type { StoredType } from '../../rows/stored.js';
import { vectorOfStored } from '../typed/cells.js';
import type { TypedColumn } from '../typed/header.js';

export interface ColumnPlan extends TypedColumn {
  /** Its part of the file's schema, and its chunks, of which a struct has several. */
  elements: SchemaElement[];
  chunks: ColumnChunk[];
  /** That of its bytes. `stored` is what pyarrow would make of them. */
  type: StoredType;
  isExact: boolean;
  /** Where its bytes start in the file. */
  offset: number;
}

async function load() {
  const { parquetRead } = await import('hyparquet');
  const { parquetHeader } = await import('hyparquet/src/column.js');
  const pages = await import('hyparquet/src/datapage.js');
  const { convert, DEFAULT_PARSERS } = await import('hyparquet/src/convert.js');
  const { readPlain } = await import('hyparquet/src/plain.js');
  const { compressors } = await import('hyparquet-compressors');
  const asStored = (time: bigint): bigint => time;
  const text = (bytes: Uint8Array) => bytes && decodeUtf8(bytes);
  const times = {
    timestampFromMilliseconds: asStored,
    timestampFromMicroseconds: asStored,
    timestampFromNanoseconds: asStored,
  };
  const parsers = { ...DEFAULT_PARSERS, ...times, stringFromBytes: text, jsonFromBytes: text };
  return { parquetRead, parquetHeader, ...pages, convert, readPlain, compressors, parsers };
}

type Library = Awaited<ReturnType<typeof load>>;
let loaded: Promise<Library> | undefined;

/** hyparquet would round a decimal, and make an object of each time. */
const unconverted = (element: SchemaElement): SchemaElement => ({
  ...element,
  converted_type: undefined,
  logical_type: undefined,
});

const readerOf = ({ buffer, byteOffset, length }: Uint8Array) => ({
  view: new DataView(buffer, byteOffset, length),
  offset: 0,
});

/** Page by page, so that a dictionary's entries are converted once, and keep their order. */
function decodeFlat(
  library: Library,
  { elements: [own], chunks, type, isExact }: ColumnPlan,
  bytes: Uint8Array,
  rows: number,
): Vector {
  const { codec } = chunks[0]!.meta_data!;
  const { compressors, parsers } = library;
  const element =
    type.name === 'decimal' || type.name === 'date' || 'unit' in type ? unconverted(own!) : own!;
  const schemaPath = [
    { element: { name: 'root' }, children: [{}] },
    { element, children: [] },
  ];
  const decoder = {
    type: element.type,
    element,
    schemaPath,
    codec,
    compressors,
    parsers,
    utf8: element.converted_type === 'ENUM',
  } as unknown as Parameters<Library['convert']>[1];
  const vector = emptyVector(rows);
  /** Its others join the column's. */
  const entriesOf = (data: Parameters<Library['convert']>[0]): Vector => {
    const values = library.convert(data, decoder);
    const array = isTypedArray(values) ? undefined : (values as unknown[]);
    const isLong = typeof array?.[0] === 'bigint' && type.name !== 'uint64';
    const stored = isLong
      ? BigInt64Array.from(array as bigint[])
      : array && type.name === 'date'
        ? Int32Array.from(array as number[])
        : values;
    const entries = vectorOfStored(stored, type, { column: element.name, isExact });
    const before = vector.others.length;
    for (const other of entries.others) vector.others.push(other);
    for (let at = 0; at < entries.forms.length && before > 0; at++)
      if (entries.forms[at] === OTHER) entries.values[at]! += before;
    return entries;
  };
  const reader = readerOf(bytes);
  let dictionary: Vector | undefined;
  for (let row = 0; row < rows; ) {
    const header = library.parquetHeader(reader);
    const { data_page_header: first, data_page_header_v2: second, dictionary_page_header: labels } = header;
    const packed = bytes.subarray(reader.offset, reader.offset + header.compressed_page_size);
    reader.offset += packed.length;
    const unpack = () => library.decompressPage(packed, header.uncompressed_page_size, codec, compressors);
    if (labels) {
      const entries = library.readPlain(
        readerOf(unpack()),
        element.type!,
        labels.num_values,
        element.type_length,
      );
      dictionary = entriesOf(entries);
      continue;
    }
    const { num_values: count, encoding } = (first ?? second)!;
    if (!(count >= 0 && row + count <= rows)) throw new Error('a page has too many rows');
    const { definitionLevels, dataPage } = first
      ? library.readDataPage(unpack(), first, decoder)
      : library.readDataPageV2(packed, header, decoder);
    const places = encoding.endsWith('_DICTIONARY') ? (dataPage as number[]) : undefined;
    const levels = dataPage.length < count ? definitionLevels : undefined;
    copyPage(places ? dictionary! : entriesOf(dataPage), places, levels, vector, row, count);
    row += count;
  }
  return vector;
}

function copyPage(
  entries: Vector,
  places: number[] | undefined,
  levels: ArrayLike<number> | undefined,
  { values, forms }: Vector,
  first: number,
  count: number,
): void {
  const { values: ownValues, forms: ownForms } = entries;
  if (places === undefined && levels === undefined && ownForms.length === count) {
    values.set(ownValues, first);
    forms.set(ownForms, first);
    return;
  }
  for (let i = 0, next = 0; i < count; i++) {
    if (levels !== undefined && levels[i] === 0) continue;
    const at = places === undefined ? next++ : places[next++]!;
    if (!(at < ownForms.length)) throw new Error('a page lacks values');
    forms[first + i] = ownForms[at]!;
    values[first + i] = ownValues[at]!;
  }
}

export async function decodeColumn(plan: ColumnPlan, bytes: Uint8Array, rows: number): Promise<Vector> {
  loaded ??= load();
  const library = await loaded;
  const { elements, chunks, type, isExact, offset } = plan;
  if (type.name === 'null') return emptyVector(rows);
  if (elements.length === 1 && type.name !== 'list') return decodeFlat(library, plan, bytes, rows);
  const byteLength = offset + bytes.length;
  const file = {
    byteLength,
    slice: (start: number, end = byteLength) =>
      new Uint8Array(bytes.subarray(start - offset, end - offset)).buffer,
  };
  const schema = [
    { name: 'root', num_children: 1 },
    ...elements.map((element) => (element.converted_type === 'DECIMAL' ? unconverted(element) : element)),
  ];
  const group = { columns: chunks, num_rows: BigInt(rows), total_byte_size: 0n };
  const metadata = { version: 2, schema, row_groups: [group], num_rows: group.num_rows, metadata_length: 0 };
  const values: unknown[] = [];
  const { compressors, parsers } = library;
  await library.parquetRead({
    ...{ file, metadata, compressors, parsers, utf8: false },
    onChunk({ rowStart, columnData }) {
      for (let i = 0; i < columnData.length; i++) values[rowStart + i] = columnData[i];
    },
  });
  if (values.length !== rows) throw new Error('a column lacks rows');
  return vectorOfStored(values, type, { column: elements[0]!.name, isExact });
}
