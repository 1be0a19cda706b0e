/** Runs a step on many image files. libvips does its part on Node's own threads, whoever calls it. */
import { availableParallelism } from 'node:os';
import { splitEvenly } from '../../pool/ranges.js';
import { only } from '../rows/batches.js';
import { defineItemTask, type Item, mapInOrder } from '../rows/in-order.js';
import { type FileWork, isInline } from '../rows/work.js';
import { loadSharp } from './frame.js';

/** The JavaScript around one image takes as long as this many cells of a table, whatever its size. */
const IMAGE_CELLS = 256;
/** A worker first has to load sharp, which takes as long as a few hundred images. */
const TILE_IMAGES = 256;

interface ImageJob<Input> {
  input: Input;
  /** How many images a tile has under way at once. */
  lanes: number;
  /** Only on the calling thread, where all images are one tile. */
  signal?: AbortSignal | undefined;
}

interface Images extends Item {
  firstRow: number;
  paths: readonly string[];
}

/** Gives a function that runs `use` on each file. Of several files that fail, the first one gives the error. */
export function defineImageStep<Input>(
  moduleUrl: string,
  name: string,
  use: (input: Input, path: string, row: number) => Promise<void>,
): (input: Input, paths: readonly string[], work: FileWork) => Promise<void> {
  const task = defineItemTask(moduleUrl, name, async (job: ImageJob<Input>, { firstRow, paths }: Images) => {
    let next = 0;
    let failure: { at: number; error: unknown } | undefined;
    const lane = async (): Promise<void> => {
      while (next < paths.length && failure === undefined && !job.signal?.aborted) {
        const at = next++;
        await use(job.input, paths[at]!, firstRow + at).catch((error) => {
          if (failure === undefined || at < failure.at) failure = { at, error };
        });
      }
    };
    await Promise.all(Array.from({ length: job.lanes }, lane));
    job.signal?.throwIfAborted();
    if (failure) throw failure.error;
  });
  return async (input, paths, work) => {
    // Here too, or the last worker to end would unload libvips under its own threads.
    await loadSharp();
    const fileCells = paths.length * IMAGE_CELLS;
    const inline = isInline(work, fileCells);
    const items = splitEvenly(paths.length, inline ? 1 : paths.length / TILE_IMAGES).map(
      ({ begin, end }): Images => ({
        firstRow: begin,
        paths: paths.slice(begin, end),
        mostRows: 0,
        fileCells,
      }),
    );
    const lanes = Math.ceil(availableParallelism() / Math.min(work.pool.workers, items.length)) + 1;
    const job = { input, lanes, signal: inline ? work.signal : undefined };
    await only(mapInOrder(task, job, items, { ...work, width: 0 }));
  };
}
