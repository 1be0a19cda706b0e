/** PNG, JPEG and WebP files, and folders of them, as rows of bytes. */
import { readdir, stat } from 'node:fs/promises';
import { basename, join, sep } from 'node:path';
import { checkWhole, EforestError, messageOf, type OnWarning } from '../../errors.js';
import { naming } from '../../runtime/files.js';
import { allocate, copyBytes } from '../../runtime/memory.js';
import { counted } from '../../wording.js';
import { shownNames, warn } from '../cells/options.js';
import type { BatchSize } from '../formats/format.js';
import { checkShape, MAX_COLUMNS, type Matrix, product } from '../rows/matrix.js';
import type { Schema } from '../rows/schema.js';
import { type FileOptions, type FileWork, workOf } from '../rows/work.js';
import { defineImageTask, eachImage } from './each-image.js';
import { FILE_ID, type Frame, frameOf, imageFormatOf, loadSharp, shapeOf } from './frame.js';

export interface ImageOptions extends FileOptions {
  /** Stretches every image to this size. `true` stands for the size in the schema. */
  resize?: { width: number; height: number } | boolean | undefined;
  schema?: Schema | undefined;
  onWarning?: OnWarning | undefined;
}

interface ImageFile {
  path: string;
  name: string;
}

/** Other files, such as notes and thumbnail caches, are passed over without a word. */
const OTHER_IMAGE = /\.(?:gif|bmp|tiff?|hei[cf]|avif|jxl|jfif|svg|p[bgp]m|dng|dcm)$/i;

const isFolder = (path: string): Promise<boolean> =>
  stat(path).then(
    (stats) => stats.isDirectory(),
    () => false,
  );
const isImageName = (path: string): boolean => path.includes('.') && imageFormatOf(path) !== undefined;

export const holdsImages = async (path: string): Promise<boolean> => isImageName(path) || isFolder(path);

/** Hidden files are left out: macOS puts a "._" file, which is no image, beside each image. */
async function listImages(path: string, options: ImageOptions): Promise<ImageFile[]> {
  if (!(await isFolder(path))) return [{ path, name: basename(path) }];
  const byName = new Intl.Collator('en', { numeric: true });
  const visible = (await readdir(path, { recursive: true }))
    .filter((name) => !name.split(sep).some((part) => part.startsWith('.')))
    .sort((a, b) => byName.compare(a, b) || (a < b ? -1 : 1));
  const names = visible.filter(isImageName);
  const others = visible.filter((name) => OTHER_IMAGE.test(name));
  if (others.length > 0) {
    const message = `${path}: Left out ${counted(others.length, 'image')}, since only PNG, JPEG and WebP are read: ${shownNames(others)}.`;
    warn(options, { code: 'SKIPPED_IMAGES', message });
  }
  if (names.length > 0) return names.map((name) => ({ path: join(path, name), name }));
  throw naming(path, new EforestError('BAD_FORMAT', 'The folder holds no PNG, JPEG or WebP files.'));
}

/** Names the file that fails. */
const refusing =
  (path: string) =>
  (error: unknown): never => {
    const unreadable = new EforestError(
      'BAD_FORMAT',
      `It cannot be read as an image: ${messageOf(error).split('\n')[0]}`,
    );
    throw naming(path, error instanceof EforestError ? error : unreadable);
  };

async function metadataOf(path: string) {
  return (await loadSharp())(path).metadata();
}

const findColour = defineImageTask(import.meta.url, 'findColour', async (hasColour: Uint8Array, path) => {
  if ((await metadataOf(path).catch(refusing(path))).channels > 2) hasColour[0] = 1;
});

/** The model's frame if there is one. Else the first image's size, in colour if any image is. */
async function chooseFrame(
  paths: readonly string[],
  { resize, schema }: ImageOptions,
  work: FileWork,
): Promise<Frame> {
  if (schema?.kind === 'table')
    throw new EforestError('BAD_SHAPE', 'The model is of a table, and cannot take images.');
  const asked = typeof resize === 'object' && {
    width: checkWhole('the width to resize to', resize.width, 1, MAX_COLUMNS),
    height: checkWhole('the height to resize to', resize.height, 1, MAX_COLUMNS),
  };
  if (schema) return { ...frameOf(schema.shape), ...asked };
  if (resize === true) throw new EforestError('BAD_OPTION', 'Give --resize a size, such as 64x64.');
  const hasColour = allocate('uint8', 1);
  await eachImage(findColour, hasColour, paths, work);
  const size = asked || (await metadataOf(paths[0]!).catch(refusing(paths[0]!))).autoOrient;
  const frame: Frame = { ...size, channels: hasColour[0] ? 3 : 1 };
  if (product(shapeOf(frame)) <= MAX_COLUMNS) return frame;
  throw new EforestError(
    'LIMIT',
    `A row may have at most 262,144 columns, but these images are ${shapeOf(frame).join(' × ')}. Shrink them with --resize.`,
  );
}

interface PixelsJob {
  frame: Frame;
  resize: boolean;
  hasModel: boolean;
  data: Uint8Array;
}

async function pixelsOf(path: string, { frame, resize, hasModel }: PixelsJob): Promise<Buffer> {
  const image = (await loadSharp())(path, { autoOrient: true });
  const { width, height } = (await image.metadata()).autoOrient;
  if (resize) {
    image.resize(frame.width, frame.height, { fit: 'fill' });
  } else if (width !== frame.width || height !== frame.height) {
    throw new EforestError(
      'BAD_SHAPE',
      `Expected ${frame.width} × ${frame.height} pixels, but it has ${width} × ${height}. ${hasModel ? "--resize stretches images to the model's size" : '--resize WIDTHxHEIGHT makes all images one size'}.`,
    );
  }
  return image
    .flatten({ background: 'white' })
    .toColourspace(frame.channels === 1 ? 'b-w' : 'srgb')
    .raw()
    .toBuffer();
}

const readPixels = defineImageTask(import.meta.url, 'readPixels', async (job: PixelsJob, path, row) => {
  copyBytes(await pixelsOf(path, job).catch(refusing(path)), job.data, row * product(shapeOf(job.frame)));
});

export async function* readImages(
  paths: readonly string[],
  options: ImageOptions,
  size: BatchSize,
  onProgress?: (progress: { done: number; total: number }) => void,
): AsyncGenerator<Matrix> {
  const files = (await Promise.all(paths.map((path) => listImages(path, options)))).flat();
  const work = workOf(options);
  const frame = await chooseFrame(
    files.map(({ path }) => path),
    options,
    work,
  );
  const rowBytes = product(shapeOf(frame));
  const batchRows = Math.max(1, Math.min(size.rows, Math.floor(size.bytes / rowBytes), files.length));
  for (let first = 0; first < files.length; first += batchRows) {
    const batch = files.slice(first, first + batchRows);
    const shape = checkShape([batch.length, ...shapeOf(frame)]);
    const data = allocate('uint8', product(shape));
    const job = { frame, resize: Boolean(options.resize), hasModel: options.schema !== undefined, data };
    await eachImage(
      readPixels,
      job,
      batch.map(({ path }) => path),
      work,
    );
    onProgress?.({ done: first + batch.length, total: files.length });
    yield { data, shape, ids: [{ name: FILE_ID, values: batch.map(({ name }) => name) }] };
  }
}
