/** Rules as the command prints them, made and put into words on the pool. */
import type { Chunks } from '../data/formats/format.js';
import { defineTextTask, runTextTask } from '../data/io/text-job.js';
import type { FileWork } from '../data/rows/work.js';
import { type Rule, type RuleBatch, type RuleJob, rulesOfRows, withIds } from '../forest/rules/rules.js';
import { printable } from '../terminal/output.js';
import { shown } from '../wording.js';

function inWords({ ids = {}, conditions, text, paths = [] }: Rule, row: number): string {
  const title = [`row ${row}`, ...Object.entries(ids).map(([name, id]) => `${name} ${shown(id)}`)].join(', ');
  const lines = [
    ...(conditions.length > 0 ? conditions.map((condition) => condition.text) : [text]),
    ...paths.map((path) => `tree ${path.tree}, leaf ${path.leaf}: ${path.text}`),
  ];
  return printable(`${title}\n${lines.map((line) => `  ${line}\n`).join('')}`);
}

const asJson = (rule: Rule, row: number): string => `${row > 0 ? ',' : ''}\n${JSON.stringify(rule)}`;

const formatRules = defineTextTask(
  import.meta.url,
  'formatRules',
  (job: RuleJob & { json: boolean }, rows, ids) =>
    Array.from(rulesOfRows(job, rows), (rule, i) =>
      (job.json ? asJson : inWords)(withIds(rule, ids, i), job.firstRow + rows.begin + i),
    ).join(''),
);

export async function* textOfRules(batches: AsyncIterable<RuleBatch>, json: boolean, work: FileWork): Chunks {
  if (json) yield '[';
  for await (const { job, rows, ids, ruleCells: width } of batches) {
    const fileCells = (job.firstRow + rows) * width;
    yield* runTextTask(formatRules, { ...job, json }, { rows, width, ids, fileCells }, work);
  }
  if (json) yield '\n]\n';
}
