/** Rows of 8 or 16 bits as image files. */
import { mkdir, readdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { EforestError } from '../../errors.js';
import { dtypeOf } from '../../runtime/dtype.js';
import { naming, writeFolderWhole, writeWhole } from '../../runtime/files.js';
import { share } from '../../runtime/memory.js';
import { shown } from '../../wording.js';
import type { RowsInput } from '../infer/conform.js';
import { type Matrix, rowCount, sliceRows, toMatrix } from '../rows/matrix.js';
import { Table } from '../rows/table.js';
import { type FileOptions, type FileWork, workOf } from '../rows/work.js';
import { defineImageStep } from './each-image.js';
import { colourspaceOf, FILE_ID, frameOf, type ImageFormat, imageFormatOf, loadSharp } from './frame.js';

/** As near to the decoded pixels as each format allows. */
const SETTINGS = { png: {}, jpeg: { quality: 100, chromaSubsampling: '4:4:4' }, webp: { lossless: true } };

function toImages(rows: RowsInput, format: ImageFormat): Matrix {
  const batch = rows instanceof Table ? undefined : toMatrix(rows);
  const dtype = batch && dtypeOf(batch.data);
  if (dtype === 'uint8' || (dtype === 'uint16' && format === 'png')) return batch!;
  throw new EforestError(
    'UNKNOWN_FORMAT',
    'Only rows of uint8 can be written as images, and those of uint16 as PNG. Write .npy or .csv instead.',
  );
}

export async function encodeImage(batch: Matrix, row: number, format: ImageFormat): Promise<Buffer> {
  const raw = frameOf(batch.shape.slice(1));
  const pixels = (sliceRows(batch, row, row + 1).data as Uint8Array | Uint16Array).slice();
  const space = colourspaceOf(raw, pixels instanceof Uint16Array ? 'uint16' : 'uint8');
  const image = (await loadSharp())(pixels, { raw }).toColourspace(space);
  return image.toFormat(format, SETTINGS[format]).toBuffer();
}

const IMAGE_EXTENSION = /\.(?:png|jpe?g|webp)$/i;

/** The name that an image was read under, kept inside the folder, or else its row's number. */
function sourceName(id: unknown, row: number): string {
  const parts = String(id ?? '')
    .split(/[/\\]/)
    .filter((part) => !/^\.*$/.test(part));
  return parts.join('/') || String(row).padStart(6, '0');
}

const sameName = (row: number, name: string): EforestError =>
  new EforestError('BAD_VALUE', `two images would be named ${shown(name)}.`, { row });

interface FolderJob {
  /** The folder as the user named it, and the one that is filled in its place. */
  path: string;
  folder: string;
  format: ImageFormat;
  batch: Matrix;
  firstRow: number;
}

const writeImages = defineImageStep(import.meta.url, 'writeImages', async (job: FolderJob, name, row) => {
  const image = await encodeImage(job.batch, row, job.format);
  await writeFile(join(job.folder, name), image, { flag: 'wx' }).catch((error) => {
    throw error.code === 'EEXIST' ? sameName(job.firstRow + row, name) : naming(job.path, error);
  });
});

/** Gives each image its source's name with the format's extension. Beside a.png, a.jpg becomes a.jpg.png. */
class FileNames {
  readonly #extension: string;
  /** By the name that it would rather have, the source that first asked for each. */
  readonly #firstSources = new Map<string, string>();
  readonly #taken = new Set<string>();
  /** To be made in this order, once all files are written. */
  readonly renames = new Map<string, string>();

  constructor(format: ImageFormat) {
    this.#extension = `.${format}`;
  }

  /** Two of one name are refused here, since on the pool either might be written first. */
  add(id: unknown, row: number): string {
    const source = sourceName(id, row);
    const short = source.replace(IMAGE_EXTENSION, '') + this.#extension;
    const first = this.#firstSources.get(short);
    const name = first === undefined ? short : source + this.#extension;
    if (first === source || this.#taken.has(name)) throw sameName(row, short);
    this.#taken.add(name);
    if (first === undefined) this.#firstSources.set(short, source);
    else if (source === short) {
      // This one has the name by right, so the first gives it up.
      if (this.#taken.has(first + this.#extension)) throw sameName(row, first + this.#extension);
      this.#taken.add(first + this.#extension);
      this.renames.set(short, first + this.#extension).set(name, short);
    }
    return name;
  }
}

async function writeFolder(
  path: string,
  batches: AsyncIterable<RowsInput>,
  format: ImageFormat,
  work: FileWork,
): Promise<void> {
  if ((await readdir(path).catch(() => [])).length > 0) {
    throw new EforestError('FILE', 'The folder is not empty, so it is not replaced.', { file: path });
  }
  await writeFolderWhole(path, async (folder) => {
    const fileNames = new FileNames(format);
    let firstRow = 0;
    for await (const rows of batches) {
      const images = toImages(rows, format);
      const ids = images.ids?.find(({ name }) => name === FILE_ID)?.values;
      const names = Array.from({ length: rowCount(images) }, (_, row) =>
        fileNames.add(ids?.[row], firstRow + row),
      );
      for (const inner of new Set(names.map(dirname))) await mkdir(join(folder, inner), { recursive: true });
      const batch = { data: share(images.data), shape: images.shape };
      await writeImages({ path, folder, format, batch, firstRow }, names, work);
      firstRow += names.length;
    }
    for (const [from, to] of fileNames.renames) await rename(join(folder, from), join(folder, to));
  });
}

async function writeOne(path: string, batches: AsyncIterable<RowsInput>, format: ImageFormat): Promise<void> {
  const refusal = new EforestError(
    'BAD_SHAPE',
    'It can hold exactly one row. For more, name a folder, such as images/.',
    { file: path },
  );
  let image: Buffer | undefined;
  for await (const rows of batches) {
    const batch = toImages(rows, format);
    if (rowCount(batch) + (image ? 1 : 0) > 1) throw refusal;
    if (rowCount(batch) === 1) image = await encodeImage(batch, 0, format);
  }
  if (image === undefined) throw refusal;
  await writeWhole(path, (file) => writeFile(file, image));
}

/** How to write to `path` if it asks for images: one file by its extension, or a folder by its slash or the format. */
export function imageWriter(
  path: string,
  { format: named, ...options }: FileOptions & { format?: string | undefined },
): ((batches: AsyncIterable<RowsInput>) => Promise<void>) | undefined {
  const ofPath = path.includes('.') ? imageFormatOf(path) : undefined;
  const format = named === undefined ? (path.endsWith('/') ? 'png' : ofPath) : imageFormatOf(named);
  if (format === undefined) return undefined;
  if (path === '-')
    throw new EforestError('BAD_OPTION', 'Images cannot go to standard output. Name a folder with -o.');
  return (batches) =>
    ofPath ? writeOne(path, batches, format) : writeFolder(path, batches, format, workOf(options));
}
