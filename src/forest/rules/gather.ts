/**
 * Brings rules from the workers to the calling thread, which has to build every object that it returns.
 * An object takes as long to receive as to make. So conditions travel as numbers, and are copied from patterns.
 */
import type { Cell } from '../../data/rows/table.js';
import { isInline } from '../../data/rows/work.js';
import type { Condition } from '../../model/trees/conditions.js';
import { splitEvenly } from '../../pool/ranges.js';
import { defineTask } from '../../pool/task.js';
import type { Context } from '../context.js';
import { type Path, type Rule, type RuleBatch, type RuleJob, rulesOfRows, withIds } from './rules.js';

/** Large, so that patterns repeat within a tile, but short enough for an abort. */
const TILE_CELLS = 2 ** 19;

type Packed<Own> = Omit<Own, 'conditions' | 'paths'> & { count: number };

interface PackedRules {
  /** Conditions that stand for all which differ from them only in their words and their numeric bounds. */
  patterns: Condition[];
  /** For each condition in turn: its pattern, its two bounds, and where its words lie in its rule's or its path's. */
  figures: Float64Array;
  rules: (Packed<Rule> & { paths?: Packed<Path>[] })[];
}

const FIGURES = 5;

const numberOf = (bound: Cell | undefined): number => (typeof bound === 'number' ? bound : 0);

const sameBound = (a: Cell | undefined, b: Cell | undefined): boolean =>
  typeof a === 'number' ? typeof b === 'number' : a === b;

const fits = (a: Condition, b: Condition): boolean =>
  a.column === b.column &&
  a.missing === b.missing &&
  a.unseen === b.unseen &&
  Object.is(a.also, b.also) &&
  Object.is(a.except, b.except) &&
  sameBound(a.above, b.above) &&
  sameBound(a.atMost, b.atMost) &&
  a.among?.length === b.among?.length &&
  (a.among === undefined || a.among.every((cell, i) => Object.is(cell, b.among![i])));

function pack(rules: Iterable<Rule>): PackedRules {
  const figures: number[] = [];
  const patterns: Condition[] = [];
  const candidates = new Map<string, number[]>();
  const patternOf = (condition: Condition): number => {
    const { column, text, above, atMost } = condition;
    const key = typeof (above ?? atMost) === 'number' ? column : text;
    const known = candidates.get(key) ?? [];
    const found = known.find((pattern) => fits(patterns[pattern]!, condition));
    if (found !== undefined) return found;
    candidates.set(key, [...known, patterns.length]);
    return patterns.push(condition) - 1;
  };
  const add = ({ conditions, text }: Pick<Rule, 'conditions' | 'text'>): { count: number; text: string } => {
    let end = 0;
    for (const condition of conditions) {
      const { above, atMost } = condition;
      const start = text.indexOf(condition.text, end);
      end = start + condition.text.length;
      figures.push(patternOf(condition), numberOf(above), numberOf(atMost), start, end);
    }
    return { count: conditions.length, text };
  };
  const packed = Array.from(rules, (rule) => ({
    ...add(rule),
    paths: rule.paths?.map((path) => ({ tree: path.tree, leaf: path.leaf, ...add(path) })),
  }));
  return { patterns, figures: new Float64Array(figures), rules: packed };
}

function unpack({ patterns, figures, rules }: PackedRules): Rule[] {
  let at = 0;
  const nextConditions = (count: number, text: string): Condition[] => {
    const conditions = new Array<Condition>(count);
    for (let i = 0; i < count; i++, at += FIGURES) {
      const condition = { ...patterns[figures[at]!]! };
      if (typeof condition.above === 'number') condition.above = figures[at + 1]!;
      if (typeof condition.atMost === 'number') condition.atMost = figures[at + 2]!;
      if (condition.among) condition.among = condition.among.slice();
      condition.text = text.slice(figures[at + 3], figures[at + 4]);
      conditions[i] = condition;
    }
    return conditions;
  };
  const pathOf = ({ tree, leaf, count, text }: Packed<Path>): Path => ({
    tree,
    leaf,
    conditions: nextConditions(count, text),
    text,
  });
  return rules.map(({ count, text, paths }) => ({
    conditions: nextConditions(count, text),
    text,
    ...(paths && { paths: paths.map(pathOf) }),
  }));
}

const makeRules = defineTask(import.meta.url, 'makeRules', (job: RuleJob, rows) => [
  ...rulesOfRows(job, rows),
]);
const packRules = defineTask(import.meta.url, 'packRules', (job: RuleJob, rows) =>
  pack(rulesOfRows(job, rows)),
);

export async function gatherRules(
  { job, rows, ids, ruleCells }: RuleBatch,
  { pool, signal }: Context,
): Promise<Rule[]> {
  const tileCount = (rows * ruleCells) / TILE_CELLS;
  const parts = isInline({ pool }, rows * ruleCells)
    ? await pool.run(makeRules, job, splitEvenly(rows, tileCount), { signal, inline: true })
    : (await pool.run(packRules, job, splitEvenly(rows, Math.max(tileCount, pool.workers)), { signal })).map(
        unpack,
      );
  return parts.flat().map((rule, row) => withIds(rule, ids, row));
}
