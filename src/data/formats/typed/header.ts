/** What the typed formats share before their first row: which columns to decode, and whose codes they hold. */
import { EforestError, messageOf } from '../../../errors.js';
import { shown } from '../../../wording.js';
import { type Block, emptyVector } from '../../cells/block.js';
import { indexNames, namesOf } from '../../cells/names.js';
import { rolesOf } from '../../cells/options.js';
import { matchColumns } from '../../infer/match.js';
import { isTreeName } from '../../infer/matrix-schemas.js';
import { checkShape } from '../../rows/matrix.js';
import type { StoredType } from '../../rows/stored.js';
import type { CellOptions, SplitOptions } from '../format.js';

export const FINGERPRINT_KEY = 'eforest.fingerprint';

/** `exact` keeps every digit. `value` may round to what a float64 holds, and to the millisecond. */
export type Use = 'exact' | 'value' | undefined;

export interface TypedColumn {
  name: string;
  /** Undefined for one that eforest cannot read. */
  stored: StoredType | undefined;
}

export function checkFingerprint(found: unknown, { fingerprint, onFingerprint }: CellOptions): void {
  if (found === undefined) return;
  onFingerprint?.(String(found));
  if (fingerprint === undefined || found === fingerprint) return;
  throw new EforestError(
    'WRONG_MODEL',
    `Its codes are of the model with fingerprint ${shown(found)}, but this one has "${fingerprint}".`,
  );
}

function usesOf(header: Block, options: SplitOptions): Use[] {
  const names = namesOf(header);
  const { schema, codes, keepsAll } = options;
  if (keepsAll) return names.map(() => 'exact');
  if (codes) return names.map((name) => (isTreeName(name) ? 'value' : 'exact'));
  if (schema?.kind === 'table') {
    const { places, ids } = matchColumns(header, schema, options);
    const [values, idPlaces] = [new Set(places), new Set(ids.map(({ place }) => place))];
    return names.map((_, c) => (values.has(c) ? 'value' : idPlaces.has(c) ? 'exact' : undefined));
  }
  const { ids, ignored, types, target } = rolesOf(options, names);
  for (const name of indexNames(header.names)) if (!types.has(name) && name !== target) ids.add(name);
  return names.map((name) => (ignored.has(name) ? undefined : ids.has(name) ? 'exact' : 'value'));
}

export function headerOf(
  columns: readonly TypedColumn[],
  metadata: Record<string, string>,
  options: SplitOptions,
): { header: Block; uses: Use[] } {
  const names = columns.map(({ name }) => name.trim());
  checkShape([1, names.length]);
  if (new Set(names).size < names.length)
    throw new EforestError('BAD_FORMAT', 'Two columns have the same name. Rename one.');
  checkFingerprint(metadata[FINGERPRINT_KEY], options);
  const header = {
    names,
    rows: 0,
    first: 0,
    vectors: columns.map(({ stored }) => emptyVector(0, stored)),
    metadata,
  };
  const uses = usesOf(header, options);
  const unknown = columns.find(({ stored }, c) => stored === undefined && uses[c])?.name;
  if (unknown === undefined) return { header, uses };
  throw new EforestError('BAD_VALUE', 'it is of a type that cannot be read.', {
    column: unknown,
    remedies: options.keepsAll ? [] : [{ option: 'ignore', value: unknown }],
  });
}

/** For what a library throws at a damaged file. */
export const unreadable =
  (format: string) =>
  (error: unknown): never => {
    if (error instanceof EforestError || (error as NodeJS.ErrnoException).syscall) throw error;
    throw new EforestError(
      'BAD_FORMAT',
      `This is not ${format} file, or it is damaged: ${messageOf(error).slice(0, 200)}.`,
    );
  };
