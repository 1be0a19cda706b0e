/** What a worker does with one piece of a file: it parses it once, to count its cells, to convert them, or both. */
import { dataOfError, EforestError, type ErrorData } from '../../errors.js';
import { type Block, isEmpty, vectorOf } from '../cells/block.js';
import { namesOf } from '../cells/names.js';
import type { Settled } from '../cells/notation.js';
import type { ColumnOptions } from '../cells/options.js';
import type { Piece } from '../formats/format.js';
import { formatNamed } from '../formats/index.js';
import { type Conversion, Converter } from '../infer/converter.js';
import { type Scanned, scanBlock } from '../infer/table-scan.js';
import { defineItemTask } from '../rows/in-order.js';
import type { Partition } from './parts.js';

export interface PieceJob {
  format: string;
  partition: Partition | undefined;
  /** Set to count the cells. */
  scanning?: Pick<ColumnOptions, 'missing'> | undefined;
  conversion?: Conversion | undefined;
  /** What the file's earlier rows have settled. */
  settled: Settled;
}

/** Rows that have yet to join a batch. Their cells are in the piece's room. */
export interface Converted
  extends Pick<Converter, 'rows' | 'notes' | 'kept'>,
    Pick<Converter['texts'], 'ids'> {
  /** By column, the labels that these rows put after the schema's own. */
  added: Map<number, string[]>;
  choices: Settled;
  /** What is wrong with the row after these. It is not thrown, since it may rest on a wrong choice. */
  failure: ErrorData | undefined;
}

export const cellsIn = ({ buffer, byteOffset, length }: Uint8Array): Float64Array =>
  new Float64Array(buffer, byteOffset, length / 8);

export async function blockOf({ format, partition }: PieceJob, piece: Piece): Promise<Block> {
  const block = piece.block ?? (await formatNamed(format).parse!(piece));
  const shared = [...(partition ?? [])].filter(([name]) => !block.names?.includes(name));
  if (shared.length === 0 || isEmpty(block)) return block;
  return {
    ...block,
    names: [...(block.names ?? namesOf(block)), ...shared.map(([name]) => name)],
    vectors: [...block.vectors, ...shared.map(([, cell]) => vectorOf(block.rows, () => cell))],
  };
}

export const readPiece = defineItemTask(
  import.meta.url,
  'readPiece',
  async (job: PieceJob, piece: Piece, room): Promise<{ scanned?: Scanned; converted?: Converted }> => {
    const { scanning, conversion, settled } = job;
    if (conversion === undefined) return { scanned: scanBlock(await blockOf(job, piece), scanning!.missing) };
    const converter = new Converter(conversion, cellsIn(room), settled);
    let [scanned, failure]: [Scanned?, ErrorData?] = [];
    try {
      const block = await blockOf(job, piece);
      scanned = scanning && scanBlock(block, scanning.missing);
      converter.add(block);
    } catch (error) {
      if (!(error instanceof EforestError)) throw error;
      failure = dataOfError(error);
    }
    const { rows, notes, kept, texts, notation } = converter;
    const added = new Map(
      texts.labels.flatMap((labels, c) => (labels?.added.length ? [[c, labels.added]] : [])),
    );
    return {
      scanned,
      converted: { rows, notes, kept, added, ids: texts.ids, choices: notation.choices, failure },
    };
  },
);
