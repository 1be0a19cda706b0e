import type { Command } from 'commander';
import { write } from '../../data/io/io.js';
import type { Value } from '../../forest/codec/decode.js';
import type { Context } from '../../forest/context.js';
import type { Decoded } from '../../forest/forest.js';
import { say } from '../../terminal/output.js';
import { addClusterOptions, type ClusterFlags, withWork } from '../cluster.js';
import { filesOfCodes } from '../fingerprint-file.js';
import {
  formatOption,
  type ModelFlags,
  type OutputFlags,
  outputOption,
  salvageOption,
  valueOption,
} from '../options.js';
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
  const files = { paths: [path], inputs: filesOfCodes(path), outputs: [flags.output] };
  const job = await FileJob.open(model, files, flags, work);
  const options = {
    ...work,
    value: flags.value,
    repair: flags.repair,
  };
  await write(flags.output, reportRepairs(job.forest.decodeBatches(job.codes(), options)), {
    format: flags.format,
    pool: work.pool,
    onWarning: work.onWarning,
  });
  job.conclude('Decoded');
}

export function addDecode(program: Command): void {
  const command = program
    .command('decode')
    .description('turn codes back into rows; -o FOLDER/ writes images')
    .argument('<model>', 'a file that train or import wrote')
    .argument('<codes>', 'a file that encode wrote, or - for standard input')
    .addOption(outputOption())
    .addOption(formatOption())
    .addOption(valueOption())
    .option('--repair', 'set aside the entries of a code that contradict the rest, and list them')
    .addOption(salvageOption());
  addClusterOptions(addTextOptions(command)).action((model: string, path: string, flags: Flags) =>
    withWork(flags, ['decode', model, path], (work) => run(model, path, flags, work)),
  );
}
