/** Rows of bytes as image files. */
import { mkdir, readdir, writeFile } from 'node:fs/promises';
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
import { defineImageTask, eachImage } from './each-image.js';
import { FILE_ID, frameOf, type ImageFormat, imageFormatOf, loadSharp } from './frame.js';

/** As near to the decoded pixels as each format allows. */
const SETTINGS = { png: {}, jpeg: { quality: 100, chromaSubsampling: '4:4:4' }, webp: { lossless: true } };

function toImages(rows: RowsInput): Matrix {
  const batch = rows instanceof Table ? undefined : toMatrix(rows);
  if (batch && dtypeOf(batch.data) === 'uint8') return batch;
  throw new EforestError(
    'UNKNOWN_FORMAT',
    'Only rows of uint8 can be written as images. Write .npy or .csv instead.',
  );
}

export async function encodeImage(batch: Matrix, row: number, format: ImageFormat): Promise<Buffer> {
  const raw = frameOf(batch.shape.slice(1));
  const pixels = Buffer.from(sliceRows(batch, row, row + 1).data as Uint8Array);
  const image = (await loadSharp())(pixels, { raw }).toColourspace(raw.channels === 1 ? 'b-w' : 'srgb');
  return image.toFormat(format, SETTINGS[format]).toBuffer();
}

/** The name that an image was read under, kept inside the folder, or else its row's number. */
function fileName(id: unknown, row: number, format: ImageFormat): string {
  const parts = String(id ?? '')
    .split(/[/\\]/)
    .filter((part) => !/^\.*$/.test(part));
  const name = parts.join('/').replace(/\.(png|jpe?g|webp)$/i, '');
  return `${name || String(row).padStart(6, '0')}.${format}`;
}

const sameName = (row: number, name: string): EforestError =>
  new EforestError('BAD_VALUE', `Row ${row}: two images would be named ${shown(name)}.`);

interface FolderJob {
  /** The folder as the user named it, and the one that is filled in its place. */
  path: string;
  folder: string;
  format: ImageFormat;
  batch: Matrix;
  firstRow: number;
}

const writeImage = defineImageTask(import.meta.url, 'writeImage', async (job: FolderJob, name, row) => {
  const image = await encodeImage(job.batch, row, job.format);
  await writeFile(join(job.folder, name), image, { flag: 'wx' }).catch((error) => {
    throw error.code === 'EEXIST' ? sameName(job.firstRow + row, name) : naming(job.path, error);
  });
});

/** Two of one name are refused here, since on the pool either might be written first. */
function namesOf(batch: Matrix, firstRow: number, format: ImageFormat): string[] {
  const ids = batch.ids?.find(({ name }) => name === FILE_ID)?.values;
  const names = new Set<string>();
  for (let row = 0; row < rowCount(batch); row++) {
    const name = fileName(ids?.[row], firstRow + row, format);
    if (names.has(name)) throw sameName(firstRow + row, name);
    names.add(name);
  }
  return [...names];
}

async function writeFolder(
  path: string,
  batches: AsyncIterable<RowsInput>,
  format: ImageFormat,
  work: FileWork,
): Promise<void> {
  if ((await readdir(path).catch(() => [])).length > 0) {
    throw new EforestError('FILE', `${path}: The folder is not empty, so it is not replaced.`);
  }
  await writeFolderWhole(path, async (folder) => {
    let firstRow = 0;
    for await (const rows of batches) {
      const images = toImages(rows);
      const names = namesOf(images, firstRow, format);
      for (const inner of new Set(names.map(dirname))) await mkdir(join(folder, inner), { recursive: true });
      const batch = { data: share(images.data), shape: images.shape };
      await eachImage(writeImage, { path, folder, format, batch, firstRow }, names, work);
      firstRow += names.length;
    }
  });
}

async function writeOne(path: string, batches: AsyncIterable<RowsInput>, format: ImageFormat): Promise<void> {
  const refusal = new EforestError(
    'BAD_SHAPE',
    `${path} can hold exactly one row. For more, name a folder, such as images/.`,
  );
  let image: Buffer | undefined;
  for await (const rows of batches) {
    const batch = toImages(rows);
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
