/** codes → boxes → rules that people can read */
import { type Matrix, rowCount, sliceRows } from '../../data/rows/matrix.js';
import { checkRowShape } from '../../data/rows/schema.js';
import type { Cell } from '../../data/rows/table.js';
import { native } from '../../engine/native.js';
import { boxRows, layoutFor } from '../../engine/tasks/codec.js';
import type { Condition } from '../../model/trees/conditions.js';
import { treeKindOf } from '../../model/trees/kinds.js';
import { splitEvenly } from '../../pool/ranges.js';
import { allocateBytes, share } from '../../runtime/memory.js';
import type { Context } from '../context.js';
import { refusedCode } from '../faults.js';
import type { PreparedModel } from '../prepared-model.js';

export interface Path {
  tree: number;
  leaf: number;
  /** From the root down. */
  conditions: Condition[];
  text: string;
}

/** A code's Maximal-Compatible Rule: one condition for each column that its paths test. */
export interface Rule {
  ids?: Record<string, Cell>;
  conditions: Condition[];
  text: string;
  /** Those of the trees whose entry is not lost. */
  paths?: Path[];
}

const TILE_CELLS = 2 ** 20;

const inWords = (conditions: readonly Condition[]): string =>
  conditions
    .map(({ text }) => (text.includes(' or ') && conditions.length > 1 ? `(${text})` : text))
    .join(' and ') || 'any row';

/** The code must be known to hold only leaves and lost entries. */
function pathsOf({ model, reader, sizes, columnList }: PreparedModel, code: Matrix['data']): Path[] {
  const kind = treeKindOf(model);
  return [...model.trees.leaves.keys()].flatMap((tree) => {
    const leaf = Number(code[tree]);
    if (model.trees.leaves[tree] === 0 || !(leaf >= 0) || leaf === sizes.lost) return [];
    const steps = native().pathTo({ ...reader, tree, leaf });
    const conditions: Condition[] = [];
    for (let at = 0; at < steps.length; at += 4) {
      const step = {
        column: steps[at]!,
        cut: steps[at + 1]!,
        flags: steps[at + 2]!,
        goesRight: steps[at + 3] === 1,
      };
      const condition = kind.conditionOfStep(model, columnList[step.column]!, step);
      if (typeof condition === 'object') conditions.push(condition);
    }
    return [{ tree, leaf, conditions, text: inWords(conditions) }];
  });
}

export async function rulesOfBatch(
  prepared: PreparedModel,
  batch: Matrix,
  { paths, firstRow }: { paths: boolean | undefined; firstRow: number },
  { pool, signal }: Context,
): Promise<Rule[]> {
  const { model, sizes, reader, columnList } = prepared;
  checkRowShape(batch, [sizes.trees], 'code');
  const tiles = splitEvenly(
    rowCount(batch),
    (rowCount(batch) * Math.max(sizes.columns, sizes.trees)) / TILE_CELLS,
  );
  const boxes = tiles.map((tile) => {
    const layout = layoutFor(sizes, tile);
    return { ...layout, data: allocateBytes(layout.stride * sizes.boxBytes) };
  });
  const faults = await pool.run(boxRows, { reader, sizes, codes: share(batch.data), boxes, tiles }, tiles, {
    signal,
  });

  return tiles.flatMap(({ begin, end }, tile) => {
    const fault = faults[tile];
    if (fault) throw refusedCode(model, batch, fault, firstRow);
    const read = treeKindOf(model).boxReader(model, columnList, boxes[tile]!);
    return Array.from({ length: end - begin }, (_, i): Rule => {
      const row = begin + i;
      const conditions = columnList.flatMap((_, column) => {
        const condition = read(i, column);
        if (condition === 'empty') throw refusedCode(model, batch, { kind: 'empty', row, column }, firstRow);
        return condition ?? [];
      });
      return {
        ...(batch.ids?.length && {
          ids: Object.fromEntries(batch.ids.map(({ name, values }) => [name, values[row]!])),
        }),
        conditions,
        text: inWords(conditions),
        ...(paths && { paths: pathsOf(prepared, sliceRows(batch, row, row + 1).data) }),
      };
    });
  });
}
