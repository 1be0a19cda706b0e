/** What each POST route takes and does, and how large its reply can be. */
import type { FoundLayout } from '../../data/formats/format.js';
import { withCells } from '../../data/infer/whole-table.js';
import { only } from '../../data/rows/batches.js';
import type { Matrix } from '../../data/rows/matrix.js';
import { type Column, Table } from '../../data/rows/table.js';
import { COST } from '../../engine/plan.js';
import { filledRowCost } from '../../engine/tasks/fill.js';
import type { Repair } from '../../engine/tasks/repair.js';
import { scoredRowCost } from '../../engine/tasks/score.js';
import { type Warning, warningOf } from '../../errors.js';
import type { RowsOptions, WorkOptions } from '../../forest/context.js';
import { type DecodeOptions, Forest, type RulesOptions } from '../../forest/forest.js';
import type { Info } from '../../forest/info.js';
import { allScores, checkScorable, type ScoredBatch } from '../../forest/score/score.js';
import { scoreTable } from '../../forest/score/score-table.js';
import { bytesPer, type Dtype, isFloat } from '../../runtime/dtype.js';
import { counted } from '../../wording.js';
import {
  ARROW_TYPE,
  CSV_TYPE,
  idsField,
  isNumeric,
  JSON_TYPE,
  MEDIA_TYPES,
  type MediaType,
  MSGPACK_TYPE,
  type ReplyContent,
} from './bodies.js';
import { fromPortable, type PortableRows, toPortable } from './portable.js';
import {
  AnyMatrix,
  DECODE_OPTIONS,
  type Fields,
  Ids,
  Layout,
  Repairs,
  ROWS_OPTIONS,
  RULES_OPTIONS,
  Rules,
  SCORES,
} from './schemas.js';

export type Options = RowsOptions & DecodeOptions & RulesOptions;

/** The step between a request's rows and its reply. */
export interface Computation {
  operation: OperationName;
  input: PortableRows;
  options: Options;
  /** Where codes or rows are to be written, in place of new memory. */
  into: DataView;
}

export interface Computed {
  result: unknown;
  warnings: Warning[];
  queuedSeconds?: number;
}

export type RowsResult = PortableRows & { repairs?: Repair[] };

interface Finishing {
  forest: Forest;
  input: Matrix;
  options: Options;
  layout: FoundLayout | undefined;
  /** Of the reply. */
  mostBytes: number;
}

/** A result is a few arrays, which cost nothing to move between threads. Objects are made where they are written. */
export interface Operation<Result = unknown> {
  summary: string;
  takes: 'rows' | 'codes';
  options: Fields;
  /** The fields that its reply always has, and the others. */
  gives: Fields;
  mayGive?: Fields;
  /** The media types that can carry its reply, for some model or for this one. */
  replyTypes(info?: Info): readonly MediaType[];
  /** About the most that one row adds to the reply. */
  replyBytes(info: Info, asBytes: boolean, options: Options): number;
  /** How many times that the reply could be, where labels are long or many. */
  worstCase(info: Info): number;
  /** Of one row's result, and the nanoseconds that it takes. */
  resultBytes(info: Info): number;
  rowCost(forest: Forest, options: Options): number;
  /** For the metrics. */
  unusualRows?(result: Result): number;
  run(forest: Forest, input: Matrix, options: Options): Promise<Result>;
  content(result: Result, finishing: Finishing): ReplyContent | Promise<ReplyContent>;
}

const DOCUMENTS = [JSON_TYPE, MSGPACK_TYPE] as const;
/** Those that have names and text. */
const NAMED_TYPES = [...DOCUMENTS, CSV_TYPE, ARROW_TYPE] as const;

const NUMBER_BYTES = 25;
/** A condition says its column's name twice, and its bounds as numbers and in words. */
const CONDITION_BYTES = 200;
const TYPICAL_DEPTH = 40;
const SCORE_BYTES = 64;
const UNUSUAL_PERCENTILE = 99;
const ENVELOPE_BYTES = 1024;

function valueBytes(dtype: Dtype, asBytes: boolean): number {
  if (asBytes) return bytesPer(dtype);
  return isFloat(dtype) ? NUMBER_BYTES : 2.5 * bytesPer(dtype) + 2;
}

function longestCell(column: Column): number {
  return column.kind === 'category'
    ? column.labels.reduce((most, label) => Math.max(most, label.length), 0)
    : NUMBER_BYTES;
}

/** A model's labels may be many, so this is worked out once. */
const textSizes = new WeakMap<Info, { record: number; cell: number; allLabels: number }>();

/** Of a whole record, and for the column where they are longest, of its name with one cell and with all its labels. */
function textSizesOf(info: Info): { record: number; cell: number; allLabels: number } {
  const sizes = textSizes.get(info) ?? { record: 0, cell: 0, allLabels: 0 };
  for (const column of info.schema.kind === 'table' && !textSizes.has(info) ? info.schema.columns : []) {
    const cell = column.name.length + longestCell(column);
    const labels =
      column.kind === 'category' ? column.labels.reduce((bytes, label) => bytes + label.length + 4, 0) : 0;
    sizes.record += cell + 6;
    sizes.cell = Math.max(sizes.cell, cell);
    sizes.allLabels = Math.max(sizes.allLabels, column.name.length + labels);
  }
  textSizes.set(info, sizes);
  return sizes;
}

function walkCost(forest: Forest): number {
  const { sizes, components } = Forest.preparedOf(forest);
  if (!components) return sizes.rowCost;
  return components.sizes.rowCost + sizes.columns * components.sizes.columns * COST.turnedWeight;
}

/** A model that kept rows learns for seconds in its first call, so none of its calls is left to a front end. */
const predictingCost =
  (costOf: (columns: number) => number) =>
  ({ info }: Forest): number =>
    info.keptRows > 0 ? Number.POSITIVE_INFINITY : costOf(info.columns);

const USUAL = { worstCase: () => 1, mayGive: { ids: Ids } };

const encode: Operation<RowsResult> = {
  ...USUAL,
  summary: "Gives each row's leaf in every tree",
  takes: 'rows',
  options: ROWS_OPTIONS,
  gives: { codes: AnyMatrix },
  replyTypes: () => MEDIA_TYPES,
  replyBytes: ({ trees, codeType }, asBytes) => trees * valueBytes(codeType, asBytes),
  resultBytes: ({ codeBytes }) => codeBytes,
  rowCost: walkCost,
  run: (forest, rows, options) => forest.encode(rows, options),
  content: ({ data, shape }, { input: { ids } }) => ({
    matrix: { field: 'codes', rows: { data, shape, ids } },
  }),
};

const decode: Operation<RowsResult> = {
  ...USUAL,
  summary: 'Turns codes back into rows',
  takes: 'codes',
  options: DECODE_OPTIONS,
  gives: { rows: AnyMatrix },
  mayGive: { ids: Ids, repairs: Repairs },
  replyTypes: (info) =>
    info?.schema.kind === 'table' && !isNumeric(info.schema.columns) ? NAMED_TYPES : MEDIA_TYPES,
  replyBytes(info, asBytes, { repair }) {
    const { schema, columns, trees } = info;
    return (
      (schema.kind === 'table' && !(asBytes && isNumeric(schema.columns))
        ? textSizesOf(info).record
        : columns * valueBytes(schema.kind === 'table' ? 'float64' : schema.dtype, asBytes)) +
      (repair ? 6 * trees : 0)
    );
  },
  resultBytes: ({ rowBytes }) => rowBytes,
  rowCost: (forest, { repair }) => walkCost(forest) + (repair ? forest.info.trees * COST.repairedEntry : 0),
  async run(forest, codes, options) {
    const rows = await forest.decode(codes, options);
    const [first] = rows.repairs ?? [];
    if (first !== undefined) {
      const reason = `set entries aside in ${counted(rows.repairs!.length, 'code')}, starting here with ${counted(first.trees.length, 'entry', 'entries')}.`;
      options.onWarning?.(warningOf('REPAIRED', reason, { row: first.row }));
    }
    return { ...toPortable(rows, forest.schema), repairs: rows.repairs };
  },
  content({ repairs, ...result }, { forest, input: { ids } }) {
    const rows = fromPortable({ ...result, ids }, forest.schema);
    return { matrix: { field: 'rows', rows }, fields: () => (repairs ? { repairs } : {}) };
  },
};

/** Rules are objects from the start, so all their work is done where they are written. */
const rules: Operation<undefined> = {
  summary: 'Says what each code tells about its row',
  takes: 'codes',
  options: RULES_OPTIONS,
  gives: { rules: Rules },
  replyTypes: () => DOCUMENTS,
  replyBytes: ({ columns, trees }, _asBytes, { paths }) =>
    CONDITION_BYTES * (columns + (paths ? trees * TYPICAL_DEPTH : 0)),
  worstCase: (info) => 1 + (3 * textSizesOf(info).allLabels) / CONDITION_BYTES,
  resultBytes: () => 0,
  rowCost: () => 0,
  run: async () => undefined,
  async content(_, { forest, input, options, mostBytes }) {
    const found = await forest.rules(input, { ...options, mostBytes });
    return { fields: () => ({ rules: found }) };
  },
};

const score: Operation<Omit<ScoredBatch, 'columns' | 'values'>> = {
  ...USUAL,
  summary: 'Tells how unusual each row is, and why',
  takes: 'rows',
  options: ROWS_OPTIONS,
  gives: SCORES,
  replyTypes: () => NAMED_TYPES,
  // Three columns are blamed, each with two cells.
  replyBytes: (info) => Math.max(2 * CONDITION_BYTES, 6 * textSizesOf(info).cell),
  resultBytes: () => SCORE_BYTES,
  rowCost: predictingCost(scoredRowCost),
  unusualRows: ({ percentiles }) =>
    percentiles.reduce((rows, percentile) => rows + Number(percentile > UNUSUAL_PERCENTILE), 0),
  async run(forest, rows, options) {
    const { columns, values, ids, ...arrays } = await only(forest.scoreArrays([rows], options));
    return arrays;
  },
  content(arrays, { forest, input }) {
    const columns = input instanceof Table ? input.columns : Forest.preparedOf(forest).columnList;
    const listed = () => allScores({ ...arrays, columns, values: input.data }, undefined);
    return {
      fields: () => ({ ...listed(), ...idsField(input.ids) }),
      table: () => scoreTable({ ...listed(), ids: input.ids }),
      tensor: () => ({ data: arrays.scores, shape: [arrays.scores.length] }),
    };
  },
};

const fill: Operation<Matrix['data']> = {
  ...USUAL,
  summary: 'Fills in the missing cells of rows',
  takes: 'rows',
  options: ROWS_OPTIONS,
  gives: { rows: AnyMatrix },
  replyTypes: decode.replyTypes,
  // Known cells come back as they were sent, which may be as floats for a model of bytes.
  replyBytes: (info, asBytes) =>
    Math.max(decode.replyBytes(info, asBytes, {}), info.columns * valueBytes('float64', asBytes)),
  resultBytes: ({ columns }) => columns * bytesPer('float64'),
  rowCost: predictingCost(filledRowCost),
  run: async (forest, rows, options) => (await forest.fill(rows, options)).data,
  content: (filled, { input }) => ({ matrix: { field: 'rows', rows: withCells(input, filled) } }),
};

/** Its rows are the request's own, so all that it does is to check them. */
const read: Operation<void> = {
  ...USUAL,
  summary: 'Gives rows back as the model reads them, with the warnings that encode would give',
  takes: 'rows',
  options: ROWS_OPTIONS,
  gives: { rows: AnyMatrix },
  mayGive: { ids: Ids, layout: Layout },
  replyTypes: () => DOCUMENTS,
  replyBytes: fill.replyBytes,
  resultBytes: () => 0,
  rowCost: ({ info }) => info.columns * COST.cell,
  run: (forest, rows, options) => forest.inspect(rows, options),
  content: (_, { input, layout }) => ({
    matrix: { field: 'rows', rows: input },
    fields: () => ({ layout }),
  }),
};

export type OperationName = 'read' | 'encode' | 'decode' | 'rules' | 'score' | 'fill';
export const OPERATIONS: Record<OperationName, Operation> = { encode, decode, rules, score, fill, read };

export async function compute(
  forest: Forest,
  { operation, input, options, into }: Computation,
  { pool, signal }: WorkOptions = {},
): Promise<Computed> {
  const warnings: Warning[] = [];
  const onWarning = (warning: Warning): void => void warnings.push(warning);
  // With the model's own columns, and not the copy in its info, no label has to be compared.
  const rows = fromPortable(input, Forest.preparedOf(forest).model.schema);
  const result = await OPERATIONS[operation].run(forest, rows, { pool, signal, into, onWarning, ...options });
  return { result, warnings };
}

/** How many rows or codes fit in so many bytes, in the tightest format that can carry the model's rows. */
export function mostRows(info: Info, bytes: number): number {
  const isPacked = decode.replyTypes(info) === MEDIA_TYPES;
  const rowBytes = Math.max(encode.replyBytes(info, isPacked, {}), decode.replyBytes(info, isPacked, {}));
  return Math.max(0, Math.floor((bytes - ENVELOPE_BYTES) / rowBytes));
}

export function canScore(forest: Forest): boolean {
  try {
    checkScorable(Forest.preparedOf(forest).model, () => {});
    return true;
  } catch {
    return false;
  }
}
