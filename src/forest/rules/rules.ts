/** codes → boxes → rules that people can read */
import { type Matrix, rowCount, sliceRows } from '../../data/rows/matrix.js';
import { checkRowShape } from '../../data/rows/schema.js';
import type { Cell } from '../../data/rows/table.js';
import { layoutOf } from '../../engine/bins.js';
import { eachTree, LOST, pathTo, type Turn } from '../../model/model.js';
import { startsOf } from '../../model/parts/binning.js';
import { type Condition, conditionOf } from '../../model/trees/grown-conditions.js';
import { sideAt, sideOfNode } from '../../model/trees/imported.js';
import { generalConditionOf } from '../../model/trees/imported-conditions.js';
import { sizeOf, splitEvenly } from '../../pool/ranges.js';
import { allocateBytes, share } from '../../runtime/memory.js';
import type { Context } from '../context.js';
import { refusedCode } from '../faults.js';
import type { Prepared } from '../prepared-model.js';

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

function conditionAt({ model, columnList }: Prepared, { column, cut, test, goesLeft }: Turn): Condition[] {
  const [low, high] = goesLeft ? [0, cut] : [cut + 1, Number.POSITIVE_INFINITY];
  const condition = model.general
    ? generalConditionOf(model, columnList[column]!, column, sideOfNode(cut, test, goesLeft, model.general))
    : conditionOf(model.binning, columnList[column]!, column, low, high);
  return typeof condition === 'object' ? [condition] : [];
}

/** The code must be known to hold only leaves and lost entries. */
function pathsOf(prepared: Prepared, code: Matrix['data']): Path[] {
  const { model, boxing } = prepared;
  const firstRanks = startsOf(model.numbers ?? []);
  return eachTree(model).flatMap((nodes, tree) => {
    const leaf = Number(code[tree]);
    if (model.leaves[tree] === 0 || !(leaf >= 0) || leaf === LOST[model.codeType]) return [];
    const rank = boxing ? boxing.ranks[firstRanks[tree]! + leaf]! : leaf;
    const conditions = [...pathTo(nodes, rank, boxing !== undefined)].flatMap((turn) =>
      conditionAt(prepared, turn),
    );
    return [{ tree, leaf, conditions, text: inWords(conditions) }];
  });
}

type BoxReader = (row: number, column: number) => Condition | 'empty' | undefined;

function readerOf(
  { model, columnList, boxing, binBytes }: Prepared,
  { buffer }: DataView,
  stride: number,
): BoxReader {
  if (boxing) {
    const [words, { sideStart }] = [new Uint32Array(buffer), boxing];
    return (row, c) =>
      generalConditionOf(model, columnList[c]!, c, sideAt(words, row * sideStart.at(-1)! + sideStart[c]!));
  }
  const sides = binBytes === 1 ? new Uint8Array(buffer) : new Uint16Array(buffer);
  return (row, c) => {
    const [low, high] = [
      sides[2 * c * stride + row]!,
      256 ** binBytes - 1 - sides[(2 * c + 1) * stride + row]!,
    ];
    return low > high ? 'empty' : conditionOf(model.binning, columnList[c]!, c, low, high);
  };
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
    return { ...layout, ...run, ...prepared.boxing, boxes: allocateBytes(layout.stride * prepared.boxBytes) };
  });
  const faults = await pool.run('intersect', shards, { signal });

  return shards.flatMap(({ boxes, stride, rows }, shard) => {
    const { begin } = ranges[shard]!;
    const fault = faults[shard];
    if (fault) throw refusedCode(model, batch, { ...fault, row: begin + fault.row }, firstRow);
    const read = readerOf(prepared, boxes, stride);
    return Array.from({ length: rows }, (_, i): Rule => {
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
