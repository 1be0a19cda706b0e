/** Encodes each row group apart, and joins them into one file. */
import type { ParquetWriter } from 'hyparquet-writer';
import { ABSENT, labelsOf, NUMBER, OTHER, type Vector } from '../../cells/block.js';
import { arrowTypeOf, tableOf } from '../arrow/types.js';
import type { Chunks, Encoded } from '../format.js';
import type { Layout, Sheet } from '../sheet.js';
import { storedValues } from '../typed/cells.js';
import { ARROW_SCHEMA, elementsOf, inParquet } from './types.js';

type ColumnChunk = ParquetWriter['row_groups'][number]['columns'][number];

/** Its chunks' offsets count from the first of its bytes. */
interface Group extends Encoded {
  rows: number;
  chunks: ColumnChunk[];
}

const schemaOf = ({ names, types }: Pick<Layout, 'names' | 'types'>): ParquetWriter['schema'] => [
  { name: 'root', num_children: names.length },
  ...names.flatMap((name, c) => elementsOf(name, inParquet(types[c]!))),
];

/**
 * Labels or floats, as one page. The library would box each float, hash each cell to find a dictionary, and lose the order
 * of a category's labels.
 */
async function writePage(file: ParquetWriter, vector: Vector, areLabels: boolean): Promise<ColumnChunk> {
  const [{ writeDictionaryPage }, { writeDataPageV2 }] = await Promise.all([
    import('hyparquet-writer/src/dictionary.js'),
    import('hyparquet-writer/src/datapage.js'),
  ]);
  const { writer, schema, codec, compressors } = file;
  const element = schema[1]!;
  const encoding = areLabels ? 'RLE_DICTIONARY' : 'PLAIN';
  const column = {
    columnName: element.name,
    element,
    schemaPath: schema,
    codec,
    compressors,
    stats: false,
    pageSize: 0,
    columnIndex: false,
    offsetIndex: false,
  };
  const start = writer.offset;
  const labels = storedValues(labelsOf(vector), { name: 'text' }, element.name).map((label) =>
    Buffer.from(`${label ?? ''}`),
  );
  let size = areLabels ? writeDictionaryPage(writer, column, labels) : 0;
  const pageStart = writer.offset;
  size += writeDataPageV2({ writer, column, encoding, pageData: pageOf(vector) });
  return {
    file_offset: BigInt(start),
    meta_data: {
      type: element.type!,
      encodings: areLabels ? ['PLAIN', encoding] : [encoding],
      path_in_schema: [element.name],
      codec,
      num_values: BigInt(vector.forms.length),
      total_compressed_size: BigInt(writer.offset - start),
      total_uncompressed_size: BigInt(size),
      dictionary_page_offset: areLabels ? BigInt(start) : undefined,
      data_page_offset: BigInt(pageStart),
    },
  };
}

function pageOf({ values, forms }: Vector) {
  const present = new Float64Array(forms.length);
  const definitionLevels = new Array<number>(forms.length).fill(0);
  let count = 0;
  for (let row = 0; row < forms.length; row++) {
    if (forms[row] === ABSENT) continue;
    present[count++] = values[row]!;
    definitionLevels[row] = 1;
  }
  return {
    values: present.subarray(0, count),
    definitionLevels,
    repetitionLevels: [],
    maxDefinitionLevel: 1,
  };
}

export async function encodeGroup({ names, rows, vectors }: Sheet, { types }: Layout): Promise<Group> {
  const { ByteWriter, ParquetWriter } = await import('hyparquet-writer');
  const writer = new ByteWriter(8 * rows * names.length + 2 ** 10);
  const file = new ParquetWriter({ writer, schema: [] });
  // The magic number belongs to the whole file.
  [writer.offset, writer.index] = [0, 0];
  const chunks: ColumnChunk[] = [];
  for (const [c, vector] of rows > 0 ? vectors.entries() : []) {
    const [name, type] = [names[c]!, types[c]!];
    file.schema = schemaOf({ names: [name], types: [type] });
    const areLabels =
      type.name === 'category'
        ? type.item.name === 'text'
        : type.name === 'text' && 2 * vector.others.length < rows;
    const isPaged = areLabels || type.name === 'float64' || type.name === 'float32';
    const own = areLabels ? OTHER : NUMBER;
    if (isPaged && vector.forms.every((form) => form === ABSENT || form === own)) {
      chunks.push(await writePage(file, vector, areLabels));
      continue;
    }
    await file.write({
      columnData: [{ name, data: storedValues(vector, inParquet(type), name), offsetIndex: false }],
      rowGroupSize: rows,
    });
    chunks.push(...file.row_groups.pop()!.columns);
  }
  return { bytes: writer.getBytes().slice(), rows, chunks };
}

/** Without it, pyarrow would give back no durations, time zones or categories. */
async function noteOf(layout: Layout): Promise<string> {
  const arrow = await import('@uwdata/flechette');
  const columns = layout.types.map(
    (type, id) => new arrow.Column([], Object.assign(arrowTypeOf(arrow, type), { id })),
  );
  return Buffer.from(arrow.tableToIPC(tableOf(arrow, layout, columns), { format: 'stream' })!).toString(
    'base64',
  );
}

export async function* joinGroups(rounds: AsyncIterable<Group[]>, layout: Layout): Chunks {
  const { ByteWriter, ParquetWriter } = await import('hyparquet-writer');
  const writer = new ByteWriter();
  const file = new ParquetWriter({ writer, schema: [] });
  yield writer.getBytes().slice();
  // Its offset runs on, as it does in the library's own writer of files.
  writer.index = 0;
  for await (const round of rounds) {
    for (const { bytes, rows, chunks } of round.filter((group) => group.chunks.length > 0)) {
      const shift = BigInt(writer.offset);
      let size = 0n;
      for (const chunk of chunks) {
        const meta = chunk.meta_data!;
        chunk.file_offset += shift;
        meta.data_page_offset += shift;
        if (meta.dictionary_page_offset !== undefined) meta.dictionary_page_offset += shift;
        size += meta.total_uncompressed_size;
      }
      writer.offset += bytes.length;
      file.num_rows += BigInt(rows);
      file.row_groups.push({
        columns: chunks,
        total_byte_size: size,
        num_rows: BigInt(rows),
        total_compressed_size: BigInt(bytes.length),
      });
    }
    yield round.map(({ bytes }) => bytes);
  }
  file.schema = schemaOf(layout);
  file.kvMetadata = Object.entries({ ...layout.metadata, [ARROW_SCHEMA]: await noteOf(layout) }).map(
    ([key, value]) => ({ key, value }),
  );
  await file.finish();
  yield writer.getBytes();
}
