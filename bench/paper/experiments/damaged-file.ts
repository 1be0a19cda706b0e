/** A model file that is damaged after its codes were made. */
import { open, stat, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { seededRandom } from '../../../src/data/rows/drawings.js';
import { EforestError, type Forest, load, type Pool } from '../../../src/index.js';
import { grouped, inBytes } from '../../../src/wording.js';
import { withFolder } from '../../data.js';
import { quiet } from '../../jobs.js';
import type { Cell, Table } from '../../report/report.js';
import type { DataSet } from '../data/data-sets.js';

const BLOCK_BYTES = 4096;

async function zeroBlocks(path: string, offsets: readonly number[]): Promise<void> {
  const file = await open(path, 'r+');
  try {
    for (const offset of offsets) await file.write(Buffer.alloc(BLOCK_BYTES), 0, BLOCK_BYTES, offset);
  } finally {
    await file.close();
  }
}

function scattered(blocks: number, bytes: number): number[] {
  const random = seededRandom(1);
  return Array.from(
    { length: blocks },
    () => BLOCK_BYTES * Math.floor(random() * Math.floor(bytes / BLOCK_BYTES)),
  );
}

const DAMAGES: Record<string, (path: string, bytes: number) => Promise<void>> = {
  none: async () => {},
  'the first 4 KiB zeroed': (path) => zeroBlocks(path, [0]),
  '10 random blocks of 4 KiB zeroed': (path, bytes) => zeroBlocks(path, scattered(10, bytes)),
  '100 random blocks of 4 KiB zeroed': (path, bytes) => zeroBlocks(path, scattered(100, bytes)),
  'the second half cut off': (path, bytes) => truncate(path, Math.floor(bytes / 2)),
};

function refusal(error: unknown): undefined {
  if (!(error instanceof EforestError && error.code === 'DAMAGED_MODEL')) throw error;
}

export function damagedFile({ name, test, errorOf }: DataSet, forest: Forest, pool: Pool): Promise<Table> {
  return withFolder(async (folder) => {
    const path = join(folder, 'model.eforest');
    const codes = await forest.encode(test, quiet);
    const rows: Cell[][] = [];
    let bytes = 0;
    for (const [damage, inflict] of Object.entries(DAMAGES)) {
      await forest.save(path);
      bytes = (await stat(path)).size;
      await inflict(path, bytes);
      const plainly = (await load(path, { pool, ...quiet }).catch(refusal)) ? 'opens' : 'refused';
      const salvaged = await load(path, { pool, salvage: true, ...quiet }).catch(refusal);
      const back = await salvaged?.decode(codes, { value: 'mean' });
      const left = salvaged?.info.leaves.filter((leaves) => leaves > 0).length ?? 0;
      rows.push([damage, plainly, { value: left }, back ? { value: errorOf(test, back) } : 'refused']);
    }
    return {
      title: `${name}: a damaged file of ${grouped(forest.info.trees)} trees and ${inBytes(bytes)}`,
      columns: ['damage', 'without salvage', 'trees salvaged', 'error'].map((title) => ({ title })),
      rows,
    };
  });
}
