import type { Command } from 'commander';
import { writeToStandardOutput } from '../../data/io/write.js';
import { filesBeside } from '../fingerprint-file.js';
import { CODES, jsonOption, MODEL, type ModelFlags } from '../options.js';
import { textOfRules } from '../rule-text.js';
import { FileJob } from '../streams.js';
import { addTextOptions, type TextFlags } from '../table-options.js';

/** What the rule of one column, and the path of one tree, take in memory. */
const [CONDITION_BYTES, PATH_BYTES] = [500, 10_000];

async function run(
  model: string,
  path: string,
  flags: ModelFlags & TextFlags & { json?: boolean; paths?: boolean },
): Promise<void> {
  const job = await FileJob.open(model, [path], flags, { inputs: filesBeside(path) });
  const { columns, trees } = job.forest.info;
  const codes = job.codes(columns * CONDITION_BYTES + (flags.paths ? trees * PATH_BYTES : 0));
  const options = { ...job.work, paths: flags.paths };
  await writeToStandardOutput(
    textOfRules(job.forest.pendingRules(codes, options), flags.json === true, job.work),
  );
}

export function addRules(program: Command): void {
  const command = program
    .command('rules')
    .description('say what each code tells about its row')
    .argument(...MODEL)
    .argument(...CODES)
    .option('--paths', "also give each tree's own path")
    .addOption(jsonOption());
  addTextOptions(command).action(run);
}
