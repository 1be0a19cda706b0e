import type { Command } from 'commander';
import { type Matrix, rowCount, sliceRows } from '../../data/rows/matrix.js';
import { Table } from '../../data/rows/table.js';
import { fieldOrder, neighbourTable } from '../../forest/similar/neighbour-table.js';
import { DEFAULT_NEIGHBOURS } from '../../forest/similar/row-index.js';
import { MAX_LEAVES } from '../../model/model.js';
import { repeated, wholeNumber } from '../../terminal/flags.js';
import { addFileArguments, type ModelFlags, type OutputFlags } from '../options.js';
import { FileJob } from '../streams.js';
import { addRowsOptions, type RowsFlags } from '../table-options.js';

type Flags = ModelFlags & RowsFlags & OutputFlags & { in?: string[]; k: number };

/** What one line of the result takes in memory. */
const LINE_BYTES = 200;

/** Rows that are in memory already, which standard input could not give twice. */
function* inBatches(rows: Matrix, size: number): Generator<Matrix> {
  for (let begin = 0; begin < rowCount(rows); begin += size) {
    const end = Math.min(begin + size, rowCount(rows));
    const batch = sliceRows(rows, begin, end);
    const ids = rows.ids?.map((id) => ({ ...id, values: id.values.slice(begin, end) }));
    yield rows instanceof Table
      ? new Table(rows.columns, batch.data as Float64Array, ids)
      : { ...batch, ids };
  }
}

async function run(model: string, paths: string[], flags: Flags): Promise<void> {
  const job = await FileJob.open(model, paths, flags, { inputs: flags.in ?? [] });
  const { forest, work } = job;
  const isOwn = flags.in === undefined;
  const searched = await job.allRows(flags.in ?? paths);
  const index = await forest.index(searched, work);
  const [k, rowBytes] = [flags.k + Number(isOwn), Math.min(flags.k, index.rows) * LINE_BYTES];
  async function* tables(): AsyncGenerator<Table> {
    let firstRow = 0;
    for await (const batch of isOwn
      ? job.counting(inBatches(searched, job.batchRows(rowBytes)))
      : job.rows(rowBytes)) {
      const nearest = await index.search(batch, { ...work, k });
      yield neighbourTable(nearest, { firstRow, ids: batch.ids, indexIds: index.ids, isOwn });
      firstRow += rowCount(batch);
    }
  }
  await job.write(tables(), { order: fieldOrder });
  job.conclude('Found the neighbours of');
}

export function addSimilar(program: Command): void {
  const command = addFileArguments(program.command('similar').description("list each row's nearest rows"))
    .option(
      '--in <data>',
      'the rows to search among (default: the others of the same data); may be repeated',
      repeated,
    )
    .option('-k <n>', 'how many for each row', wholeNumber(1, MAX_LEAVES - 1), DEFAULT_NEIGHBOURS);
  addRowsOptions(command).action(run);
}
