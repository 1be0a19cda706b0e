/**
 * Brings rules from the workers to the calling thread, which has to build every object that it returns.
 * Rules share most of their conditions, and a copy of one costs a fraction of its journey, so each travels once.
 */
import { isInline } from '../../data/rows/work.js';
import type { Condition } from '../../model/trees/conditions.js';
import { splitEvenly } from '../../pool/ranges.js';
import { defineTask } from '../../pool/task.js';
import type { Context } from '../context.js';
import { type Path, type Rule, type RuleBatch, type RuleJob, rulesOfRows, withIds } from './rules.js';

/** Large, so that conditions repeat within a tile, but short enough for an abort. */
const TILE_CELLS = 2 ** 19;

type Numbered<Holder> = Omit<Holder, 'conditions' | 'paths'> & { conditions: number[] };

interface PackedRules {
  distinct: Condition[];
  rules: (Numbered<Rule> & { paths?: Numbered<Path>[] })[];
}

/** Their words may round their bounds. */
const haveSameFields = (a: Condition, b: Condition): boolean =>
  (['column', 'above', 'atMost', 'also', 'except', 'unseen', 'missing'] as const).every((key) =>
    Object.is(a[key], b[key]),
  ) &&
  a.among?.length === b.among?.length &&
  (a.among ?? []).every((cell, i) => cell === b.among![i]);

function pack(rules: readonly Rule[]): PackedRules {
  const distinct: Condition[] = [];
  const byText = new Map<string, number>();
  const numberOf = (condition: Condition): number => {
    const known = byText.get(condition.text);
    if (known !== undefined && haveSameFields(distinct[known]!, condition)) return known;
    byText.set(condition.text, distinct.length);
    return distinct.push(condition) - 1;
  };
  return {
    distinct,
    rules: rules.map(({ conditions, text, paths }) => ({
      conditions: conditions.map(numberOf),
      text,
      ...(paths && { paths: paths.map((path) => ({ ...path, conditions: path.conditions.map(numberOf) })) }),
    })),
  };
}

function unpack({ distinct, rules }: PackedRules): Rule[] {
  const copyOf = (number: number): Condition => {
    const copy = { ...distinct[number]! };
    if (copy.among) copy.among = copy.among.slice();
    return copy;
  };
  return rules.map(({ conditions, text, paths }) => ({
    conditions: conditions.map(copyOf),
    text,
    ...(paths && { paths: paths.map((path) => ({ ...path, conditions: path.conditions.map(copyOf) })) }),
  }));
}

const makeRules = defineTask(import.meta.url, 'makeRules', rulesOfRows);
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
  return withIds(parts.flat(), ids);
}
