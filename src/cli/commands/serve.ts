import { parse } from 'node:path';

import type { Command } from 'commander';
import { EforestError } from '../../errors.js';
import { type Forest, load } from '../../forest/forest.js';

import type { Server } from '../../server/server.js';
import { addListenOptions, announce, type ListenFlags, listen } from '../listen.js';
import { type ModelFlags, workOptions } from '../options.js';

function byName(paths: readonly string[]): Map<string, string> {
  const files = new Map<string, string>();
  for (const path of paths) {
    const { name } = parse(path);
    if (files.has(name))
      throw new EforestError('BAD_OPTION', `Two models would be named ${name}. Rename one file.`);
    files.set(name, path);
  }
  return files;
}

async function run(paths: string[], flags: ModelFlags & ListenFlags): Promise<void> {
  const work = workOptions(flags, true);
  const files = byName(paths);
  const open = (path: string): Promise<Forest> => load(path, { ...work, salvage: flags.salvage });
  const start = async (): Promise<Server> => {
    const forests = new Map<string, Forest>();
    for (const [name, path] of files) forests.set(name, await open(path));
    return listen(forests, flags, work);
  };
  const { default: pLimit } = await import('p-limit');
  const inTurn = pLimit(1);
  const started = inTurn(start);
  const reload = async (): Promise<void> => {
    for (const [name, path] of files) await (await started).reload(name, () => open(path));
  };
  // Signals that come during start-up or a reload cause one more, once that is over.
  process.on('SIGHUP', () => inTurn.pendingCount === 0 && inTurn(reload));
  announce(files.keys(), (await started).url);
}

export function addServe(program: Command): void {
  const command = program
    .command('serve')
    .description('encode and decode batches over HTTP; SIGHUP reloads the models')
    .argument('<model...>', "each is served under its file's name, without the extension")
    .action(run);
  addListenOptions(command);
}
