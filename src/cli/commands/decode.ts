import type { Command } from 'commander';
import type { Value } from '../../forest/codec/decode.js';
import type { Context } from '../../forest/context.js';
import type { Decoded } from '../../forest/forest.js';
import { say } from '../../terminal/output.js';
import { addClusterOptions, type ClusterFlags, withWork } from '../cluster.js';
import { filesBeside } from '../fingerprint-file.js';
import { addFileArguments, CODES, type ModelFlags, type OutputFlags, valueOption } from '../options.js';
import { FileJob } from '../streams.js';
import { addTextOptions, type TextFlags } from '../table-options.js';

type Flags = ModelFlags & TextFlags & OutputFlags & ClusterFlags & { value: Value; repair?: boolean };

async function* reportRepairs(batches: AsyncIterable<Decoded>): AsyncGenerator<Decoded> {
  for await (const batch of batches) {
    const lines = (batch.repairs ?? []).map(({ row, trees, beyondRepair }) =>
      beyondRepair
        ? `row ${row}: beyond repair`
        : `row ${row}: set aside ${trees.length === 1 ? 'tree' : 'trees'} ${trees.join(', ')}`,
    );
    if (lines.length > 0) say(lines.join('\n'));
    yield batch;
  }
}

async function run(model: string, path: string, flags: Flags, work: Context): Promise<void> {
  const job = await FileJob.open(model, [path], flags, { inputs: filesBeside(path), work });
  const options = { ...work, value: flags.value, repair: flags.repair };
  await job.write(reportRepairs(job.forest.decodeBatches(job.codes(), options)));
  job.conclude('Decoded');
}

export function addDecode(program: Command): void {
  const command = program
    .command('decode')
    .description('turn codes back into rows; -o FOLDER/ writes images');
  addFileArguments(command, CODES)
    .addOption(valueOption())
    .option('--repair', 'set aside the entries of a code that contradict the rest, and list them');
  addClusterOptions(addTextOptions(command)).action((model: string, path: string, flags: Flags) =>
    withWork(flags, ['decode', model, path], (work) => run(model, path, flags, work)),
  );
}
