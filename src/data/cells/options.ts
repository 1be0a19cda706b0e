/** What a caller can say about a table's columns and cells. */

import { checkChoice, EforestError, emitWarning, type OnWarning, type Warning } from '../../errors.js';
import type { Remedy } from '../../problems.js';
import { shown } from '../../wording.js';
import {
  COLUMN_KINDS,
  type ColumnKind,
  DATE_ORDERS,
  type DateOrder,
  DECIMAL_MARKS,
  type DecimalMark,
} from '../rows/table.js';
import { findName } from './names.js';
import { keyOf } from './words.js';

export const BAD_CELLS = ['error', 'missing'] as const;

export interface ColumnOptions {
  /** Columns that name the rows. They are carried along, and are no part of a model. */
  id?: string | readonly string[] | undefined;
  ignore?: string | readonly string[] | undefined;
  /** Kinds that take the place of the guess. */
  types?: Record<string, ColumnKind> | undefined;
  /** The column of labels for supervised trees. */
  target?: string | undefined;
  /** What a cell that does not fit its column's kind is. By default an error. */
  badCells?: (typeof BAD_CELLS)[number] | undefined;
  dateOrder?: DateOrder | undefined;
  decimal?: DecimalMark | undefined;
  /** The texts that mean missing, in place of `NA`, `?` and the like. An empty cell always does. */
  missing?: string | readonly string[] | undefined;
  /** With a schema, for rows to fill: keeps every column and every cell as the file has it, for `write` to give back. */
  keepsAll?: boolean | undefined;
  onWarning?: OnWarning | undefined;
}

export const listed = (names: string | readonly string[] | undefined): readonly string[] =>
  names === undefined ? [] : [names].flat();

export function warn({ onWarning }: ColumnOptions, warning: Warning): void {
  (onWarning ?? emitWarning)(warning);
}

export function shownNames(names: readonly string[]): string {
  const more = names.length > 8 ? ` and ${names.length - 8} more` : '';
  return names.slice(0, 8).map(shown).join(', ') + more;
}

type Naming = readonly [option: string, name: string];

/** Each column that the options name, with the option that names it. */
export function namedColumns({ id, ignore, target, types }: ColumnOptions): Naming[] {
  return Object.entries({ id, ignore, target, types: Object.keys(types ?? {}) }).flatMap(([option, names]) =>
    listed(names).map((name): Naming => [option, name]),
  );
}

export function checkColumnOptions(options: ColumnOptions): void {
  const { badCells, dateOrder, decimal, types, missing } = options;
  if (badCells !== undefined) checkChoice('badCells', badCells, BAD_CELLS);
  if (dateOrder !== undefined) checkChoice('dateOrder', dateOrder, DATE_ORDERS);
  if (decimal !== undefined) checkChoice('decimal', decimal, DECIMAL_MARKS);
  for (const [name, kind] of Object.entries(types ?? {}))
    checkChoice(`the type of ${shown(name)}`, kind, COLUMN_KINDS);
  for (const [option, name] of [
    ...namedColumns(options),
    ...listed(missing).map((text) => ['missing', text]),
  ]) {
    if (typeof name !== 'string')
      throw new EforestError('BAD_OPTION', `expected text, but got ${shown(name)}.`, { option });
  }
  checkOneRoleEach(namedColumns(options));
}

const ROLES: Record<string, string> = { id: 'an identifier', ignore: 'ignored', target: 'the target' };

function checkOneRoleEach(named: readonly Naming[]): void {
  const roles = new Map<string, string>();
  for (const [option, column] of named.filter(([option]) => option in ROLES)) {
    const other = roles.get(column) ?? option;
    if (other !== option)
      throw new EforestError('BAD_OPTION', `it cannot be both ${ROLES[other]} and ${ROLES[option]}.`, {
        column,
      });
    roles.set(column, option);
  }
}

export function checkColumnsExist(options: ColumnOptions, names: readonly string[]): void {
  const found = namedColumns(options).map(([option, name]): Naming => {
    const own = findName(name, names);
    if (own !== undefined) return [option, own];
    const near = names.find((other) => keyOf(other).includes(keyOf(name)));
    const advice = name.includes(',')
      ? ' Name each column separately.'
      : near === undefined
        ? ''
        : ` Did you mean ${shown(near)}?`;
    throw new EforestError(
      'BAD_OPTION',
      `it names ${shown(name)}, but the columns are ${shownNames(names)}.${advice}`,
      { option },
    );
  });
  checkOneRoleEach(found);
}

export function refuseColumnOptions(options: ColumnOptions): void {
  const [option] = namedColumns(options)[0] ?? [];
  if (option)
    throw new EforestError(
      'BAD_OPTION',
      'it needs a table with named columns, but these rows are a matrix.',
      { option },
    );
}

/** The two ways to keep a column out of a model. */
export const settingAside = (name: string): Remedy[] => [
  { option: 'id', value: name, effect: 'to carry it along outside the model' },
  { option: 'ignore', value: name, effect: 'to leave it out' },
];

export const retyping = (name: string, kind: string, effect?: string): Remedy => ({
  option: 'types',
  value: { [name]: kind },
  ...(effect && { effect }),
});

/** What the options say of some columns, by those columns' own spellings. */
export interface Roles {
  ids: Set<string>;
  ignored: Set<string>;
  target: string | undefined;
  types: Map<string, ColumnKind>;
}

export function rolesOf({ id, ignore, target, types }: ColumnOptions, names: readonly string[]): Roles {
  const own = (name: string): string => findName(name, names) ?? name;
  return {
    ids: new Set(listed(id).map(own)),
    ignored: new Set(listed(ignore).map(own)),
    target: target === undefined ? undefined : own(target),
    types: new Map(Object.entries(types ?? {}).map(([name, kind]) => [own(name), kind])),
  };
}
