import type { Command } from 'commander';
import type { Context } from '../../forest/context.js';
import { counted } from '../../wording.js';
import { addClusterOptions, type ClusterFlags, withWork } from '../cluster.js';
import { filesBeside, writeWithFingerprint } from '../fingerprint-file.js';
import { addFileArguments, type ModelFlags, type OutputFlags } from '../options.js';
import { FileJob } from '../streams.js';
import { addRowsOptions, type RowsFlags } from '../table-options.js';

type Flags = ModelFlags & RowsFlags & OutputFlags & ClusterFlags;

async function run(model: string, paths: string[], flags: Flags, work: Context): Promise<void> {
  const job = await FileJob.open(model, paths, flags, { outputs: filesBeside(flags.output), work });
  const { forest } = job;
  const options = { codes: true, fingerprint: forest.info.fingerprint };
  await writeWithFingerprint(flags, forest.info, () =>
    job.write(forest.encodeBatches(job.rows(), work), options),
  );
  job.conclude('Encoded', ` to ${counted(forest.info.codeBytes, 'byte')} each`);
}

export function addEncode(program: Command): void {
  const command = addFileArguments(
    program.command('encode').description("write each row's code: its leaf in every tree"),
  );
  addClusterOptions(addRowsOptions(command)).action((model: string, paths: string[], flags: Flags) =>
    withWork(flags, ['encode', model, paths], (work) => run(model, paths, flags, work)),
  );
}
