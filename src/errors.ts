/** Every error's stable code, with the HTTP status that it gets. docs/errors.md explains each. */
export const ERRORS = {
  BAD_OPTION: 400,
  BAD_FORMAT: 400,
  BAD_SHAPE: 400,
  BAD_VALUE: 400,
  BAD_LEAF: 400,
  CONTRADICTION: 422,
  WRONG_MODEL: 409,
  UNKNOWN_FORMAT: 415,
  UNAUTHORIZED: 401,
  NOT_FOUND: 404,
  TIMEOUT: 408,
  LIMIT: 413,
  OUT_OF_MEMORY: 413,
  STRICT: 422,
  NO_FEATURE: 422,
  BAD_REQUEST: 400,
  BAD_FOREST: 400,
  BAD_MODEL: 500,
  DAMAGED_MODEL: 500,
  FILE: 500,
  LISTEN: 500,
  CLUSTER: 500,
  NO_ADDON: 500,
  POOL_CLOSED: 503,
  BUSY: 503,
  INTERNAL: 500,
} as const;

export type ErrorCode = keyof typeof ERRORS;

export class EforestError extends Error {
  override readonly name = 'EforestError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export type WarningCode =
  | 'NEW_MISSING'
  | 'OUT_OF_RANGE'
  | 'SCALED_INPUT'
  | 'LOST_TREES'
  | 'DAMAGED_COPY'
  | 'UNSEEN_CATEGORY'
  | 'WEAK_SCORE'
  | 'EXTRA_COLUMNS'
  | 'SKIPPED_IMAGES'
  | 'BAD_CELLS'
  | 'TOTAL_ROW'
  | 'LOOKS_LIKE_ID'
  | 'NUMBERS_AS_TEXT'
  | 'BEYOND_REPAIR'
  | 'REPAIRED'
  | 'NO_TOKEN'
  | 'STOPPED_EARLY'
  | 'LABELS_LEFT_OUT';

/** Something that did not stop the work, but may make its result other than what was meant. */
export interface Warning {
  code: WarningCode;
  message: string;
}

export type OnWarning = (warning: Warning) => void;

export const grouped = (count: number): string => count.toLocaleString('en-US');

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${grouped(count)} ${count === 1 ? one : many}`;

export function inBytes(bytes: number): string {
  const units = ['bytes', 'kB', 'MB', 'GB', 'TB', 'PB'];
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${units[power]}`;
}

/** A user's value for a message: short, on one line, and quoted if it is text. */
export function shown(value: unknown): string {
  if (typeof value === 'string')
    return JSON.stringify(value.length > 60 ? `${value.slice(0, 57)}...` : value);
  if (Array.isArray(value) || ArrayBuffer.isView(value)) return 'an array';
  if (value === undefined) return 'nothing';
  if (typeof value === 'function') return 'a function';
  return typeof value === 'object' && value !== null ? 'an object' : String(value);
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export function checkWhole(name: string, value: unknown, least: number, most: number): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= least && value <= most) return value;
  throw new EforestError(
    'BAD_OPTION',
    `Expected a whole number from ${grouped(least)} to ${grouped(most)} for ${name}, but got ${shown(value)}.`,
  );
}

export function checkChoice<Choice extends string>(
  name: string,
  value: unknown,
  choices: readonly Choice[],
): Choice {
  if (choices.includes(value as Choice)) return value as Choice;
  throw new EforestError(
    'BAD_OPTION',
    `Expected one of ${choices.join(', ')} for ${name}, but got ${shown(value)}.`,
  );
}
