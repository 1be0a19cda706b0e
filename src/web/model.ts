/** What the page reads of the server's replies. */
export type Cell = number | boolean | string | null;

export interface Column {
  name: string;
  kind: 'number' | 'integer' | 'boolean' | 'category' | 'date';
  labels?: string[];
  list?: string;
  unit?: 'day' | 'second' | 'millisecond';
}

export interface MatrixSchema {
  kind: 'matrix';
  dtype: string;
  shape: number[];
}

export interface TableSchema {
  kind: 'table';
  columns: Column[];
  origin: { hasHeader: boolean };
}

export interface Range {
  lowest: Cell;
  highest: Cell;
}

export interface Model {
  name: string;
  fingerprint: string;
  schema: MatrixSchema | TableSchema;
  columns: number;
  trees: number;
  leaves: number[];
  codeType: 'uint8' | 'uint16' | 'uint32';
  lost: number;
  codeBytes: number;
  rowBytes: number;
  refined: boolean;
  training: { rows: number; library?: string };
  fills: boolean;
  learntRows: number;
  /** Its boxes are then in principal components, and say nothing of a pixel or a column. */
  rotated: boolean;
  /** Of a table's columns, or else of all a matrix's values. */
  ranges?: Range[];
  range?: Range;
}

/** A null entry is lost. */
export type Code = (number | null)[];

/** An error or a warning. The page words it anew, since the server's message counts from 0 and names options. */
export interface Problem {
  code: string;
  reason: string;
  line?: number;
  row?: number;
  column?: string | number;
  remedies?: { option: string; value?: Cell; and?: object }[];
}

/** A warning in a header has only its message. */
export interface Warning {
  code: string;
  message: string;
}

export interface Rule {
  conditions: { text: string }[];
}

export interface Scores {
  scores: number[];
  percentiles: number[];
  blame: { column: string; seen: Cell; expected: Cell }[][];
  ids?: Record<string, Cell[]>;
}

export const holdsFloats = ({ dtype }: MatrixSchema): boolean => dtype.startsWith('float');

export function columnsOf({ schema, columns }: Model): Column[] {
  if (schema.kind === 'table') return schema.columns;
  const kind = holdsFloats(schema) ? 'number' : 'integer';
  return Array.from({ length: columns }, (_, c) => ({ name: `column${c + 1}`, kind }));
}
