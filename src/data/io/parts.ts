/** Converts the pieces of one file side by side, with the result of converting them in turn. */
import { EforestError, type ErrorCode } from '../../errors.js';
import { defineTask } from '../../pool/task.js';
import { agreesWith, type Settled } from '../cells/notation.js';
import type { RawRows } from '../cells/raw.js';
import type { Piece } from '../formats/format.js';
import { formatNamed } from '../formats/index.js';
import { type Conversion, Converter } from '../infer/converter.js';
import { type FileNotes, mergeNotes } from '../infer/file-notes.js';
import { leaseArrays, type Scratch } from '../rows/scratch.js';
import type { Cell } from '../rows/table.js';
import { MOST_PART_BYTES, type Round } from './rounds.js';

interface Converted {
  rows: number;
  /** By column, the labels that these rows put after the schema's own. */
  added: Map<number, string[]>;
  ids: Map<string, Cell[]>;
  notes: FileNotes | undefined;
  choices: Settled;
  /** What is wrong with the row after these. It is not thrown, since it may rest on a wrong choice. */
  failure?: { code: ErrorCode; message: string };
}

/** Converted rows that have yet to join a batch. */
export interface Part extends Converted {
  data: Float64Array;
  /** Gives back the memory of this part, and of any before it. */
  release?: (() => void) | undefined;
}

async function convert(converter: Converter, addRows: () => unknown): Promise<Converted> {
  let failure: Converted['failure'];
  try {
    await addRows();
  } catch (error) {
    if (!(error instanceof EforestError)) throw error;
    failure = { code: error.code, message: error.message };
  }
  const { rows, notes, texts, notation } = converter;
  const added = new Map<number, string[]>();
  for (const [c, labels] of texts.labels.entries()) if (labels?.added.length) added.set(c, labels.added);
  return { rows, added, ids: texts.ids, notes, choices: notation.choices, ...(failure && { failure }) };
}

interface ConvertJob {
  format: string;
  conversion: Conversion;
  settled: Settled;
  slots: { piece: Piece; data: Float64Array }[];
}

const convertPiece = defineTask(
  import.meta.url,
  'convertPiece',
  ({ format, conversion, settled, slots }: ConvertJob, { begin }) => {
    const { piece, data } = slots[begin]!;
    const converter = new Converter(conversion, data, settled);
    return convert(converter, async () => converter.add(await formatNamed(format).parse!(piece)));
  },
);

export class FileConversion {
  /** Of all parts so far. */
  notes: FileNotes | undefined;
  readonly #format: string;
  readonly #conversion: Conversion;
  readonly #width: number;
  readonly #settled = new Map() as Settled & Map<number, unknown>;

  constructor(format: string, { schema, options, guessed }: Conversion) {
    const { id, ignore, types, badCells, dateOrder, decimal, missing } = options;
    this.#format = format;
    this.#conversion = {
      schema,
      options: { id, ignore, types, badCells, dateOrder, decimal, missing },
      guessed,
    };
    this.#width = schema.columns.length;
  }

  async *ofRows(raw: RawRows): AsyncGenerator<Part> {
    const step = Math.ceil(MOST_PART_BYTES / (8 * this.#width));
    for (let begin = 0; begin < Math.max(raw.rows.length, 1); begin += step) {
      const end = Math.min(begin + step, raw.rows.length);
      const { arrays, release } = this.#roomFor([end - begin]);
      const converter = new Converter(this.#conversion, arrays[0]!, this.#settled);
      const converted = await convert(converter, () => converter.add(raw, begin, end));
      yield this.#accept({ ...converted, data: arrays[0]!, release });
    }
  }

  /**
   * A column keeps the first decimal mark or order of dates that it uses, which a later piece of the
   * same round cannot know. So each chooses for itself, and one that chose otherwise is done again.
   */
  async *ofRound(round: Round): AsyncGenerator<Part> {
    const { arrays, release } = this.#roomFor(round.pieces.map(({ mostRows }) => mostRows));
    const slots = round.pieces.map((piece, i) => ({ piece, data: arrays[i]! }));
    const job = { format: this.#format, conversion: this.#conversion, settled: this.#settled };
    const results: Converted[] = [];
    const isValid = (i: number): boolean => i in results && agreesWith(results[i]!.choices, this.#settled);
    for (const [i, data] of arrays.entries()) {
      if (!isValid(i)) {
        const due = [...slots.keys()].filter((other) => other >= i && !isValid(other));
        const done = await round.run(
          convertPiece,
          { ...job, slots: due.map((at) => slots[at]!) },
          due.length,
        );
        for (const [tile, at] of due.entries()) results[at] = done[tile]!;
      }
      yield this.#accept({ ...results[i]!, data, release: i === slots.length - 1 ? release : undefined });
    }
    round.release();
  }

  #accept(part: Part): Part {
    for (const [column, choice] of part.choices) if (choice) this.#settled.set(column, choice);
    this.notes = mergeNotes(this.notes, part.notes);
    return part;
  }

  #roomFor(rowCounts: readonly number[]): Scratch<Float64Array> {
    return leaseArrays(
      'float64',
      rowCounts.map((rows) => rows * this.#width),
    );
  }
}
