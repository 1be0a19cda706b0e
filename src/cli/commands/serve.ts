import { parse } from 'node:path';
import type { Command } from 'commander';
import { EforestError } from '../../errors.js';
import { type Forest, load } from '../../forest/forest.js';
import { addListenOptions, type ListenFlags, listen } from '../listen.js';
import { type ModelFlags, salvageOption, workOptions } from '../options.js';

async function run(paths: string[], flags: ModelFlags & ListenFlags): Promise<void> {
  const work = workOptions(flags);
  const forests = new Map<string, Forest>();
  for (const path of paths) {
    const { name } = parse(path);
    if (forests.has(name))
      throw new EforestError('BAD_OPTION', `Two models would be named ${name}. Rename one file.`);
    forests.set(name, await load(path, { ...work, salvage: flags.salvage }));
  }
  await listen(forests, flags);
}

export function addServe(program: Command): void {
  const command = program
    .command('serve')
    .description('encode and decode batches over HTTP')
    .argument('<model...>', "each is served under its file's name, without the extension")
    .addOption(salvageOption())
    .action(run);
  addListenOptions(command);
}
