/** Finds a table's columns, and counts their cells over all its blocks. */
import { EforestError } from '../../errors.js';
import { counted, grouped } from '../../wording.js';
import { type Block, isEmpty, placeOf } from '../cells/block.js';
import {
  agreed,
  CountsSoFar,
  countCells,
  markedNumbers,
  markOf,
  orderOf,
  type PackedCounts,
  packCounts,
} from '../cells/cell-counts.js';
import { indexNames, placesOf } from '../cells/names.js';
import { type ColumnOptions, checkColumnsExist, listed, rolesOf } from '../cells/options.js';
import { missingMarkers, numberedName } from '../cells/words.js';
import { checkShape } from '../rows/matrix.js';
import type { TableSchema } from '../rows/schema.js';
import { isTextType, type StoredType, sameType } from '../rows/stored.js';
import type { ColumnKind } from '../rows/table.js';
import { columnsOf, type Field, isNumeric, listLengthOf, presentOf, symbolOf } from './kinds.js';

interface ScannedField extends Omit<Field, 'counts'> {
  soFar: CountsSoFar;
  /** Such a column, if empty, is only a delimiter at the end of each line. */
  mayBeSpare: boolean;
  isIndex: boolean;
}

/** What the cells of a block look like. */
export interface Scanned extends Pick<Block, 'names' | 'rows' | 'delimiter' | 'first' | 'lines'> {
  stored: (StoredType | undefined)[];
  counts: PackedCounts;
}

export function scanBlock(block: Block, missing: ColumnOptions['missing']): Scanned | undefined {
  if (isEmpty(block)) return undefined;
  const { names, rows, delimiter, first, lines, vectors } = block;
  const markers = missingMarkers(missing);
  const marked = markedNumbers(markers);
  const counts = packCounts(vectors.map((_, c) => countCells(block, c, markers, marked)));
  return {
    names,
    rows,
    delimiter,
    first,
    lines: lines && [lines[0]!],
    stored: vectors.map(({ stored }) => stored),
    counts,
  };
}

export class TableScan {
  rows = 0;
  readonly #options: ColumnOptions;
  readonly #fields: ScannedField[] = [];
  #first: Pick<Block, 'names' | 'delimiter'> | undefined;

  constructor(options: ColumnOptions) {
    this.#options = options;
  }

  /** In the order of the rows. */
  add(scanned: Scanned | undefined): void {
    if (scanned === undefined) return;
    for (const [c, field] of this.#fieldsOf(scanned).entries()) {
      field.soFar.add(scanned.counts, c);
      field.isText ||= isTextType(scanned.stored[c]);
      if (field.stored && !sameType(field.stored, scanned.stored[c])) field.stored = undefined;
    }
    this.rows += scanned.rows;
  }

  /** Of the rows so far. The target is still one of its columns, and its categories have yet to get their labels. */
  schema(): TableSchema {
    const options = this.#options;
    const fields = this.#fields
      .map((field) => ({ ...field, counts: field.soFar.counts }))
      .filter(({ mayBeSpare, counts }) => !mayBeSpare || presentOf(counts) + counts.placeholders > 0);
    if (fields.length === 0)
      throw new EforestError('BAD_SHAPE', 'The table is empty: it has no rows and no columns.');
    const names = fields.map(({ name }) => name);
    checkColumnsExist(options, names);
    const { ids, ignored, target, types } = rolesOf(options, names);
    for (const { name, isIndex } of fields)
      if (isIndex && !ignored.has(name) && !types.has(name) && name !== target) ids.add(name);
    const kept = fields.filter(({ name }) => !ids.has(name) && !ignored.has(name));
    if (kept.length === 0)
      throw new EforestError('BAD_SHAPE', 'No columns are left but identifiers and ignored ones.');
    checkShape([1, kept.reduce((width, { counts }) => width + (listLengthOf(counts) || 1), 0)]);
    const columns = kept.map((field) =>
      columnsOf(field, types.get(field.name), options.missing !== undefined),
    );
    const countsWhere = (fits: (kind: ColumnKind) => boolean) =>
      kept.filter((_, f) => fits(columns[f]![0]!.kind)).map(({ counts }) => counts);
    const numeric = new Set(countsWhere(isNumeric));
    const symbols = fields.map(({ counts }) => (numeric.has(counts) && symbolOf(counts)) || '');
    return {
      kind: 'table',
      columns: columns.flat(),
      ids: names.filter((name) => ids.has(name)),
      origin: {
        names,
        hasHeader: this.#first?.names !== undefined,
        delimiter: this.#first?.delimiter,
        decimal: options.decimal ?? agreed([...numeric].map(markOf)),
        dateOrder: options.dateOrder ?? agreed(countsWhere((kind) => kind === 'date').map(orderOf)),
        missing: options.missing === undefined ? undefined : [...listed(options.missing)],
        ...(symbols.some(Boolean) && { symbols }),
      },
    };
  }

  #fieldsOf(scanned: Scanned): ScannedField[] {
    const { names, delimiter, stored } = scanned;
    const width = stored.length;
    if (names === undefined && this.#first !== undefined) {
      if (width === this.#fields.length) return this.#fields;
      throw new EforestError(
        'BAD_SHAPE',
        `expected ${counted(this.#fields.length, 'cell')} as in the rows before it, but got ${grouped(width)}.`,
        placeOf(scanned, 0),
      );
    }
    this.#first ??= { names, delimiter };
    const own = Array.from({ length: width }, (_, c) => names?.[c] || numberedName(c));
    const index = new Set(indexNames(names));
    const known = this.#fields.map(({ name }) => name);
    return placesOf(own, known).map((place, c) => {
      const field = this.#fields[place] ?? {
        name: own[c]!,
        soFar: new CountsSoFar(),
        mayBeSpare: names ? names[c] === '' : delimiter !== undefined && c > 0 && c === width - 1,
        isIndex: index.has(own[c]!),
        isText: false,
        stored: stored[c],
      };
      if (place < 0) checkShape([1, this.#fields.push(field)]);
      return field;
    });
  }
}

export function schemaOfBlocks(blocks: readonly Block[], options: ColumnOptions): TableSchema {
  const scan = new TableScan(options);
  for (const block of blocks) scan.add(scanBlock(block, options.missing));
  return scan.schema();
}
