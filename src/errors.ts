import { type Details, detailsOf, inWords, type Problem } from './problems.js';
import { grouped, shown } from './wording.js';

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
  FOREIGN_HOST: 403,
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
  FOREST_CLOSED: 503,
  BUSY: 503,
  INTERNAL: 500,
} as const;

export type ErrorCode = keyof typeof ERRORS;

/** Its `message` is the whole problem in the library's words. Programs read the other fields. */
export class EforestError extends Error implements Problem {
  override readonly name = 'EforestError';
  readonly code: ErrorCode;
  readonly reason: string;
  declare readonly file: Details['file'];
  declare readonly line: Details['line'];
  declare readonly row: Details['row'];
  declare readonly column: Details['column'];
  declare readonly option: Details['option'];
  declare readonly remedies: Details['remedies'];

  constructor(code: ErrorCode, reason: string, details: Details & ErrorOptions = {}) {
    super(inWords({ ...details, reason }), details);
    this.code = code;
    this.reason = reason;
    Object.assign(this, detailsOf(details));
  }
}

/** An error as plain data. One that crossed to another thread or machine as it is would lose its fields. */
export interface ErrorData extends Problem {
  code: ErrorCode;
}

export const dataOfError = (error: EforestError): ErrorData => ({
  code: error.code,
  reason: error.reason,
  ...detailsOf(error),
});

export const errorOfData = (data: ErrorData): EforestError => new EforestError(data.code, data.reason, data);

/** The same error, with more of its place, from a caller that knows it. */
export const located = (error: EforestError, place: Details): EforestError =>
  new EforestError(error.code, error.reason, { ...place, ...detailsOf(error), cause: error });

export type WarningCode =
  | 'NEW_MISSING'
  | 'OUT_OF_RANGE'
  | 'SCALED_INPUT'
  | 'LOST_TREES'
  | 'DAMAGED_COPY'
  | 'UNSEEN_CATEGORY'
  | 'WEAK_SCORE'
  | 'SHORT_CODE'
  | 'NOTHING_KNOWN'
  | 'NOTHING_TO_DO'
  | 'EXTRA_COLUMNS'
  | 'SKIPPED_IMAGES'
  | 'BAD_CELLS'
  | 'IDS_LEFT_OUT'
  | 'TOTAL_ROW'
  | 'FOOTNOTE'
  | 'LOOKS_LIKE_ID'
  | 'NUMBERS_AS_TEXT'
  | 'ONE_COLUMN'
  | 'SIMILAR_LABELS'
  | 'PLACEHOLDERS'
  | 'SENTINEL'
  | 'NO_FINGERPRINT'
  | 'GUESSED_CENTURY'
  | 'REPEATED_NAMES'
  | 'BEYOND_REPAIR'
  | 'REPAIRED'
  | 'UNKNOWN_OPTION'
  | 'STOPPED_EARLY'
  | 'LEAVES_MAY_DIFFER'
  | 'LABELS_LEFT_OUT';

/** Something that did not stop the work, but may make its result other than what was meant. */
export interface Warning extends Problem {
  code: WarningCode;
  /** The whole problem in the library's words. */
  message: string;
}

export const warningOf = (code: WarningCode, reason: string, details: Details = {}): Warning => ({
  code,
  message: inWords({ ...details, reason }),
  reason,
  ...detailsOf(details),
});

export type OnWarning = (warning: Warning) => void;

/** Where warnings go if the caller has no `onWarning`. */
export const emitWarning: OnWarning = ({ code, message }) =>
  process.emitWarning(message, { type: 'EforestWarning', code });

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
