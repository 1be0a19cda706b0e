/** What each POST route takes and does, and how large its reply can be. */
import Type, { type TProperties } from 'typebox';
import type { Matrix } from '../../data/rows/matrix.js';
import type { Column } from '../../data/rows/table.js';
import type { RowsOptions } from '../../forest/context.js';
import type { Decoded, DecodeOptions, Forest, RulesOptions } from '../../forest/forest.js';
import type { Info } from '../../forest/info.js';
import type { Rule } from '../../forest/rules/rules.js';
import type { Scores } from '../../forest/score/score.js';
import { scoreTable } from '../../forest/score/score-table.js';
import { bytesPer, type Dtype, isFloat } from '../../runtime/dtype.js';
import { counted } from '../../wording.js';
import {
  CSV_TYPE,
  idsField,
  isNumeric,
  JSON_TYPE,
  MEDIA_TYPES,
  type MediaType,
  MSGPACK_TYPE,
  matrixFields,
  type ReplyContent,
} from './bodies.js';
import {
  DECODE_OPTIONS,
  Ids,
  Packed,
  Repairs,
  ROWS_OPTIONS,
  Rows,
  RULES_OPTIONS,
  Rules,
  SCORES,
} from './schemas.js';

export type Options = RowsOptions & DecodeOptions & RulesOptions;

export interface Operation<Result = unknown> {
  summary: string;
  takes: 'rows' | 'codes';
  options: TProperties;
  gives: TProperties;
  /** Its result is many small objects, which cost as much to move between threads as to write. */
  returnsObjects: boolean;
  /** The media types that can carry its reply, for some model or for this one. */
  replyTypes(info?: Info): readonly MediaType[];
  /** About the most that one row adds to the reply. */
  replyBytes(info: Info, asBytes: boolean, options: Options): number;
  run(forest: Forest, input: Matrix, options: Options): Promise<Result>;
  answer(result: Result): ReplyContent;
}

const DOCUMENTS = [JSON_TYPE, MSGPACK_TYPE] as const;
const AnyMatrix = Type.Union([Rows, Packed]);

const NUMBER_BYTES = 25;
/** A condition says its column's name twice, and its bounds as numbers and in words. */
const CONDITION_BYTES = 200;
const TYPICAL_DEPTH = 40;

function valueBytes(dtype: Dtype, asBytes: boolean): number {
  if (asBytes) return bytesPer(dtype);
  return isFloat(dtype) ? NUMBER_BYTES : 2.5 * bytesPer(dtype) + 2;
}

function recordBytes(columns: readonly Column[]): number {
  const longest = (column: Column): number =>
    column.kind === 'category'
      ? column.labels.reduce((most, label) => Math.max(most, label.length), 0)
      : NUMBER_BYTES;
  return columns.reduce((bytes, column) => bytes + column.name.length + longest(column) + 6, 0);
}

const encode: Operation<Matrix> = {
  summary: "Gives each row's leaf in every tree",
  takes: 'rows',
  options: ROWS_OPTIONS,
  gives: { codes: AnyMatrix, ids: Type.Optional(Ids) },
  returnsObjects: false,
  replyTypes: () => MEDIA_TYPES,
  replyBytes: ({ trees, codeType }, asBytes) => trees * valueBytes(codeType, asBytes),
  run: (forest, rows, options) => forest.encode(rows, options),
  answer: (codes) => ({
    fields: (packed) => matrixFields('codes', codes, packed),
    bare: () => ({ rows: codes, codes: true }),
  }),
};

const decode: Operation<Decoded> = {
  summary: 'Turns codes back into rows',
  takes: 'codes',
  options: DECODE_OPTIONS,
  gives: { rows: AnyMatrix, ids: Type.Optional(Ids), repairs: Type.Optional(Repairs) },
  returnsObjects: false,
  replyTypes: (info) =>
    info?.schema.kind === 'table' && !isNumeric(info.schema.columns) ? [...DOCUMENTS, CSV_TYPE] : MEDIA_TYPES,
  replyBytes: ({ schema, columns, trees }, asBytes, { repair }) =>
    (schema.kind === 'table' && !(asBytes && isNumeric(schema.columns))
      ? recordBytes(schema.columns)
      : columns * valueBytes(schema.kind === 'table' ? 'float64' : schema.dtype, asBytes)) +
    (repair ? 6 * trees : 0),
  async run(forest, codes, options) {
    const rows = await forest.decode(codes, options);
    const [first] = rows.repairs ?? [];
    if (first !== undefined) {
      const message = `Set entries aside in ${counted(rows.repairs!.length, 'code')}, such as ${counted(first.trees.length, 'entry', 'entries')} of row ${first.row}.`;
      options.onWarning?.({ code: 'REPAIRED', message });
    }
    return rows;
  },
  answer: (rows) => ({
    fields: (packed) => ({
      ...matrixFields('rows', rows, packed),
      ...(rows.repairs && { repairs: rows.repairs }),
    }),
    bare: () => ({ rows }),
  }),
};

const rules: Operation<Rule[]> = {
  summary: 'Says what each code tells about its row',
  takes: 'codes',
  options: RULES_OPTIONS,
  gives: { rules: Rules },
  returnsObjects: true,
  replyTypes: () => DOCUMENTS,
  replyBytes: ({ columns, trees }, _asBytes, { paths }) =>
    CONDITION_BYTES * (columns + (paths ? trees * TYPICAL_DEPTH : 0)),
  run: (forest, codes, options) => forest.rules(codes, options),
  answer: (found) => ({ fields: () => ({ rules: found }) }),
};

const score: Operation<Scores> = {
  summary: 'Tells how unusual each row is, and why',
  takes: 'rows',
  options: ROWS_OPTIONS,
  gives: { ...SCORES, ids: Type.Optional(Ids) },
  returnsObjects: true,
  replyTypes: () => [...DOCUMENTS, CSV_TYPE],
  replyBytes: () => 2 * CONDITION_BYTES,
  run: (forest, rows, options) => forest.score(rows, options),
  answer: ({ ids, ...lists }) => ({
    fields: () => ({ ...lists, ...idsField(ids) }),
    bare: () => ({ rows: scoreTable({ ...lists, ids }) }),
  }),
};

export type OperationName = 'encode' | 'decode' | 'rules' | 'score';
export const OPERATIONS: Record<OperationName, Operation> = { encode, decode, rules, score };

/** What a row or its code takes in the tightest format that can carry the model's rows. */
export function leastRowBytes(info: Info): number {
  const isPacked = decode.replyTypes(info) === MEDIA_TYPES;
  return Math.max(encode.replyBytes(info, isPacked, {}), decode.replyBytes(info, isPacked, {}));
}
