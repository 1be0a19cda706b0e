/** What each POST route does, and how large its reply can be. */
import { bytesPer, type Dtype, isFloat } from '../data/dtype.js';
import type { MatrixInput } from '../data/matrix.js';
import type { RowsInput } from '../data/rows.js';
import type { Column } from '../data/table.js';
import type { RowsOptions } from '../forest/context.js';
import type { DecodeOptions, Forest, RulesOptions } from '../forest/forest.js';
import type { Info } from '../forest/info.js';
import { scoreTable } from '../forest/score-table.js';
import {
  type Answer,
  CSV_TYPE,
  idsField,
  isNumeric,
  JSON_TYPE,
  MEDIA_TYPES,
  type MediaType,
  MSGPACK_TYPE,
  matrixFields,
} from './bodies.js';

export type Options = RowsOptions & DecodeOptions & RulesOptions;

export interface Operation {
  takes: 'rows' | 'codes';
  options: readonly string[];
  /** The media types that can carry its reply. */
  replyTypes(info: Info): readonly MediaType[];
  /** About the most that one row adds to the reply. */
  replyBytes(info: Info, asBytes: boolean, options: Options): number;
  run(forest: Forest, input: RowsInput, options: Options): Promise<Answer>;
}

const DOCUMENTS = [JSON_TYPE, MSGPACK_TYPE] as const;
const ROWS_OPTIONS = ['id', 'ignore', 'badCells', 'dateOrder', 'decimal'];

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

export const OPERATIONS: Record<string, Operation> = {
  encode: {
    takes: 'rows',
    options: ROWS_OPTIONS,
    replyTypes: () => MEDIA_TYPES,
    replyBytes: ({ trees, codeType }, asBytes) => trees * valueBytes(codeType, asBytes),
    async run(forest, rows, options) {
      const codes = await forest.encode(rows, options);
      return {
        fields: (packed) => matrixFields('codes', codes, packed),
        bare: () => ({ rows: codes, codes: true }),
      };
    },
  },

  decode: {
    takes: 'codes',
    options: ['value', 'repair', 'fingerprint'],
    replyTypes: ({ schema }) =>
      schema.kind === 'matrix' || isNumeric(schema.columns) ? MEDIA_TYPES : [...DOCUMENTS, CSV_TYPE],
    replyBytes: ({ schema, columns }, asBytes) =>
      schema.kind === 'table' ? recordBytes(schema.columns) : columns * valueBytes(schema.dtype, asBytes),
    async run(forest, codes, options) {
      const rows = await forest.decode(codes as MatrixInput, options);
      return {
        fields: (packed) => ({
          ...matrixFields('rows', rows, packed),
          ...(rows.repairs && { repairs: rows.repairs }),
        }),
        bare: () => ({ rows }),
      };
    },
  },

  rules: {
    takes: 'codes',
    options: ['paths', 'fingerprint'],
    replyTypes: () => DOCUMENTS,
    replyBytes: ({ columns, trees }, _asBytes, { paths }) =>
      CONDITION_BYTES * (columns + (paths ? trees * TYPICAL_DEPTH : 0)),
    async run(forest, codes, options) {
      const rules = await forest.rules(codes as MatrixInput, options);
      return { fields: () => ({ rules }) };
    },
  },

  score: {
    takes: 'rows',
    options: ROWS_OPTIONS,
    replyTypes: () => [...DOCUMENTS, CSV_TYPE],
    replyBytes: () => 2 * CONDITION_BYTES,
    async run(forest, rows, options) {
      const result = await forest.score(rows, options);
      const { ids, ...lists } = result;
      return { fields: () => ({ ...lists, ...idsField(ids) }), bare: () => ({ rows: scoreTable(result) }) };
    },
  },
};
