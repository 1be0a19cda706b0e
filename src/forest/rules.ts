/** codes → boxes → rules that people can read */
import { type Matrix, rowCount, sliceRows } from '../data/matrix.js';
import { allocateBytes, share } from '../data/memory.js';
import { checkRowShape } from '../data/schema.js';
import type { Cell } from '../data/table.js';
import { boxesBytes, layoutOf } from '../engine/layout.js';
import { sizeOf, splitEvenly } from '../engine/ranges.js';
import { eachTree, LOST, pathTo } from '../model/model.js';
import { type Condition, conditionOf } from './conditions.js';
import type { Context } from './context.js';
import { refusedCode } from './faults.js';
import type { Prepared } from './prepared.js';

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

const SHARD_CELLS = 2 ** 20;

const inWords = (conditions: readonly Condition[]): string =>
  conditions
    .map(({ text }) => (text.includes(' or ') && conditions.length > 1 ? `(${text})` : text))
    .join(' and ') || 'any row';

function pathsOf({ model, columnList }: Prepared, code: Matrix['data']): Path[] {
  return [...eachTree(model)].flatMap((nodes, tree) => {
    const leaf = Number(code[tree]);
    if (!(leaf >= 0 && leaf < model.leaves[tree]!) || leaf === LOST[model.codeType]) return [];
    const conditions = [...pathTo(nodes, leaf)].map(({ column, cut, goesLeft }) => {
      const [low, high] = goesLeft ? [0, cut] : [cut + 1, Number.POSITIVE_INFINITY];
      return conditionOf(model.binning, columnList[column]!, column, low, high)!;
    });
    return [{ tree, leaf, conditions, text: inWords(conditions) }];
  });
}

export async function rulesOfBatch(
  prepared: Prepared,
  batch: Matrix,
  { paths, firstRow }: { paths: boolean | undefined; firstRow: number },
  { pool, signal }: Context,
): Promise<Rule[]> {
  const { model, trees, columns, binBytes, columnList } = prepared;
  checkRowShape(batch, [trees], 'code');
  const codes = { data: share(batch.data), shape: batch.shape };
  const ranges = splitEvenly(rowCount(batch), (rowCount(batch) * Math.max(columns, trees)) / SHARD_CELLS);
  const shards = ranges.map((range) => {
    const layout = layoutOf(sizeOf(range), columns, binBytes);
    const run = prepared.treeRun({ begin: 0, end: trees }, sliceRows(codes, range.begin, range.end).data);
    return { ...layout, ...run, boxes: allocateBytes(boxesBytes(layout)) };
  });
  const faults = await pool.run('intersect', shards, { signal });

  return shards.flatMap(({ boxes, stride, rows }, shard) => {
    const { begin } = ranges[shard]!;
    const fault = faults[shard];
    if (fault) throw refusedCode(model, batch, { ...fault, row: begin + fault.row }, firstRow);
    const sides = binBytes === 1 ? new Uint8Array(boxes.buffer) : new Uint16Array(boxes.buffer);
    return Array.from({ length: rows }, (_, i): Rule => {
      const row = begin + i;
      const conditions = columnList.flatMap((column, c) => {
        const [low, high] = [
          sides[2 * c * stride + i]!,
          256 ** binBytes - 1 - sides[(2 * c + 1) * stride + i]!,
        ];
        if (low > high) throw refusedCode(model, batch, { kind: 'empty', row, column: c }, firstRow);
        return conditionOf(model.binning, column, c, low, high) ?? [];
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
