/** Which of Parquet's types a field is written as. */
import type { ParquetWriter } from 'hyparquet-writer';
import type { StoredType } from '../../rows/matrix.js';
import { type Cell, DATE_UNITS } from '../../rows/table.js';
import type { Field } from '../sheet.js';
import {
  bytesOfIdentifier,
  type Decimal,
  decimalOf,
  NANOSECONDS_PER,
  type Timestamp,
  timeOfIdentifier,
  timestampOf,
  unscaledOf,
} from './stored-types.js';

export type SchemaElement = ParquetWriter['schema'][number];
export type StorageName = StoredType | 'boolean' | 'time';

/** `store` gives undefined for a cell that the type cannot hold. */
interface Storage {
  element: Omit<SchemaElement, 'name'>;
  store(cell: Exclude<Cell, null>): unknown;
}

const timeOf = (cell: Cell): number => Date.parse(cell as string);

function wholeWithin(cell: Cell, least: bigint, beyond: bigint): bigint | undefined {
  const isWhole = typeof cell === 'string' ? /^-?[1-9]\d{15,}$/.test(cell) : Number.isInteger(cell);
  const whole = isWhole ? BigInt(cell!) : undefined;
  return whole !== undefined && whole >= least && whole < beyond ? whole : undefined;
}

const [INT64_END, UINT64_END] = [2n ** 63n, 2n ** 64n];
const INT64_START = -INT64_END;

const STORAGE = {
  double: { element: { type: 'DOUBLE' }, store: (cell) => (typeof cell === 'number' ? cell : undefined) },
  int32: { element: { type: 'INT32' }, store: (cell) => (cell === (Number(cell) | 0) ? cell : undefined) },
  int64: { element: { type: 'INT64' }, store: (cell) => wholeWithin(cell, INT64_START, INT64_END) },
  uint64: {
    element: { type: 'INT64', converted_type: 'UINT_64' },
    store: (cell) => wholeWithin(cell, 0n, UINT64_END),
  },
  boolean: { element: { type: 'BOOLEAN' }, store: (cell) => (typeof cell === 'boolean' ? cell : undefined) },
  text: { element: { type: 'BYTE_ARRAY', converted_type: 'UTF8' }, store: String },
  binary: { element: { type: 'BYTE_ARRAY' }, store: (cell) => bytesOfIdentifier(String(cell)) },
  day: {
    element: { type: 'INT32', converted_type: 'DATE' },
    store: (cell) => (timeOf(cell) % DATE_UNITS.day === 0 ? timeOf(cell) / DATE_UNITS.day : undefined),
  },
  time: {
    element: { type: 'INT64', converted_type: 'TIMESTAMP_MILLIS' },
    store: (cell) => BigInt(timeOf(cell)),
  },
} satisfies Partial<Record<StorageName, Storage>>;

function timestampStorage({ unit, isAdjustedToUTC }: Timestamp): Storage {
  return {
    element: { type: 'INT64', logical_type: { type: 'TIMESTAMP', unit, isAdjustedToUTC } },
    store(cell) {
      const time = timeOfIdentifier(String(cell));
      return time === undefined || time % NANOSECONDS_PER[unit] !== 0n
        ? undefined
        : time / NANOSECONDS_PER[unit];
    },
  };
}

function decimalStorage({ precision, scale }: Decimal): Storage {
  const bytes = Math.ceil((precision * Math.log2(10) + 1) / 8);
  return {
    element: {
      type: 'FIXED_LEN_BYTE_ARRAY',
      type_length: bytes,
      converted_type: 'DECIMAL',
      precision,
      scale,
    },
    store: (cell) => unscaledOf(String(cell), scale),
  };
}

export function storageNamed(name: StorageName): Storage {
  const [decimal, timestamp] = [decimalOf(name), timestampOf(name)];
  if (decimal) return decimalStorage(decimal);
  return timestamp ? timestampStorage(timestamp) : STORAGE[name as keyof typeof STORAGE];
}

const CHOICES: Record<string, StorageName[]> = {
  number: ['double'],
  integer: ['int64', 'double'],
  boolean: ['boolean'],
};

function choicesFor(field: Field, [first]: readonly Cell[], isRecord: boolean): StorageName[] {
  if (field.kind === 'date') return field.unit === 'day' ? ['day', 'time'] : ['time'];
  if (field.kind !== undefined) return CHOICES[field.kind] ?? [];
  if (field.stored !== undefined) return [field.stored];
  if (first === undefined || typeof first === 'string') return [];
  // Whole numbers in the first records say nothing of the later ones.
  return isRecord ? ['double', 'boolean'] : ['int64', 'double', 'boolean'];
}

/** The first of the field's possible types that holds all its first cells. */
export function chooseStorage(field: Field, cells: readonly Cell[], isRecord: boolean): StorageName {
  const present = cells.filter((cell) => cell !== null);
  const holdsAll = ({ store }: Storage): boolean => present.every((cell) => store(cell) !== undefined);
  return choicesFor(field, present, isRecord).find((name) => holdsAll(storageNamed(name))) ?? 'text';
}
