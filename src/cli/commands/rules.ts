import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import type { Rule } from '../../forest/rules/rules.js';
import { printable } from '../../terminal/output.js';
import { shown } from '../../wording.js';
import { jsonOption, type ModelFlags, salvageOption } from '../options.js';
import { FileJob, fingerprintBeside } from '../streams.js';
import { addTextOptions, type TextFlags } from '../table-options.js';

/** What the rule of one column, and the path of one tree, take in memory. */
const [CONDITION_BYTES, PATH_BYTES] = [500, 10_000];

async function* inWords(batches: AsyncIterable<Rule[]>): AsyncGenerator<string> {
  let row = 0;
  for await (const rules of batches) {
    for (const { ids = {}, conditions, text, paths = [] } of rules) {
      const title = [`row ${row++}`, ...Object.entries(ids).map(([name, id]) => `${name} ${shown(id)}`)].join(
        ', ',
      );
      const lines = [
        ...(conditions.length > 0 ? conditions.map((condition) => condition.text) : [text]),
        ...paths.map((path) => `tree ${path.tree}, leaf ${path.leaf}: ${path.text}`),
      ];
      yield printable(`${title}\n${lines.map((line) => `  ${line}\n`).join('')}`);
    }
  }
}

async function* asJson(batches: AsyncIterable<Rule[]>): AsyncGenerator<string> {
  let count = 0;
  yield '[';
  for await (const rules of batches) {
    for (const rule of rules) yield `${count++ > 0 ? ',' : ''}\n${JSON.stringify(rule)}`;
  }
  yield '\n]\n';
}

async function run(
  model: string,
  path: string,
  flags: ModelFlags & TextFlags & { json?: boolean; paths?: boolean },
): Promise<void> {
  const job = await FileJob.open(model, [path], flags);
  const { columns, trees } = job.forest.info;
  const codes = job.codes(columns * CONDITION_BYTES + (flags.paths ? trees * PATH_BYTES : 0));
  const options = { ...job.work, paths: flags.paths, fingerprint: await fingerprintBeside(path) };
  await pipeline((flags.json ? asJson : inWords)(job.forest.rulesBatches(codes, options)), process.stdout, {
    end: false,
  });
}

export function addRules(program: Command): void {
  const command = program
    .command('rules')
    .description('say what each code tells about its row')
    .argument('<model>', 'a file that train or import wrote')
    .argument('<codes>', 'a file that encode wrote, or - for standard input')
    .option('--paths', "also give each tree's own path")
    .addOption(jsonOption())
    .addOption(salvageOption());
  addTextOptions(command).action(run);
}
