/** PNG, JPEG and WebP files, and folders of them, as rows of 8 or 16 bits. */
import { readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { checkWhole, EforestError, messageOf, type OnWarning, warningOf } from '../../errors.js';
import { bytesPer } from '../../runtime/dtype.js';
import { keepAsPrivateAsAll, naming } from '../../runtime/files.js';
import { allocate, copyBytes } from '../../runtime/memory.js';
import { counted } from '../../wording.js';
import { shownNames, warn } from '../cells/options.js';
import { type BatchSize, rowsIn } from '../formats/format.js';
import { inNaturalOrder, listFolder } from '../rows/folder.js';
import { checkShape, MAX_COLUMNS, type Matrix, product } from '../rows/matrix.js';
import type { Schema } from '../rows/schema.js';
import { type FileOptions, type FileWork, stretchesOf, workOf } from '../rows/work.js';
import { defineImageStep } from './each-image.js';
import { colourspaceOf, FILE_ID, type Frame, frameOf, isImageName, loadSharp, shapeOf } from './frame.js';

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

/** White stays white. */
const BYTE_TO_16_BITS = 0xffff / 0xff;

async function listImages(path: string, options: ImageOptions): Promise<ImageFile[]> {
  const visible = await listFolder(path);
  if (visible === undefined) return [{ path, name: basename(path) }];
  const names = inNaturalOrder(visible.filter(isImageName));
  const others = inNaturalOrder(visible.filter((name) => OTHER_IMAGE.test(name)));
  if (others.length > 0) {
    const reason = `Left out ${counted(others.length, 'image')}, since only PNG, JPEG and WebP are read: ${shownNames(others)}.`;
    warn(options, warningOf('SKIPPED_IMAGES', reason, { file: path }));
  }
  if (names.length > 0) return names.map((name) => ({ path: join(path, name), name }));
  const reason =
    'The folder holds no PNG, JPEG, WebP, Parquet, Arrow or CSV files. For files of other formats, name each.';
  throw new EforestError('BAD_FORMAT', reason, { file: path });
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

const metadataOf = async (path: string) => (await loadSharp())(path).metadata().catch(refusing(path));

/** Each is set to 1 if some image is so. */
type Findings = Record<'hasColour' | 'isDeep', Uint8Array>;

const surveyImages = defineImageStep(import.meta.url, 'surveyImages', async (found: Findings, path) => {
  const { channels, depth } = await metadataOf(path);
  if (channels > 2) found.hasColour[0] = 1;
  if (depth === 'ushort') found.isDeep[0] = 1;
});

interface PixelFrame extends Frame {
  dtype: 'uint8' | 'uint16';
}

/** The model's frame if there is one. Else the first image's size, in colour or of 16 bits if any image is. */
async function chooseFrame(
  paths: readonly string[],
  { resize, schema }: ImageOptions,
  work: FileWork,
): Promise<PixelFrame> {
  if (schema?.kind === 'table')
    throw new EforestError('BAD_SHAPE', 'The model is of a table, and cannot take images.');
  const asked = typeof resize === 'object' && {
    width: checkWhole('the width to resize to', resize.width, 1, MAX_COLUMNS),
    height: checkWhole('the height to resize to', resize.height, 1, MAX_COLUMNS),
  };
  if (schema?.dtype === 'uint8' || schema?.dtype === 'uint16')
    return { ...frameOf(schema.shape), ...asked, dtype: schema.dtype };
  if (resize === true && !schema)
    throw new EforestError(
      'BAD_OPTION',
      'it needs a width and a height, since there is no model to take them from.',
      { option: 'resize' },
    );
  const found = { hasColour: allocate('uint8', 1), isDeep: allocate('uint8', 1) };
  await surveyImages(found, paths, work);
  const dtype = found.isDeep[0] ? 'uint16' : 'uint8';
  if (schema) return { ...frameOf(schema.shape), ...asked, dtype };
  const size = asked || (await metadataOf(paths[0]!)).autoOrient;
  const frame: PixelFrame = { ...size, channels: found.hasColour[0] ? 3 : 1, dtype };
  if (product(shapeOf(frame)) <= MAX_COLUMNS) return frame;
  throw new EforestError(
    'LIMIT',
    `A row may have at most 262,144 columns, but these images are ${shapeOf(frame).join(' × ')}.`,
    { remedies: [{ option: 'resize', effect: 'with a width and a height, to shrink them' }] },
  );
}

interface PixelsJob {
  frame: PixelFrame;
  resize: boolean;
  hasModel: boolean;
  data: Uint8Array | Uint16Array;
}

/** Grey is often saved as three channels, which lossy formats leave this far apart. */
const GREY_SPREAD = 8;

async function hasColour(image: ReturnType<Awaited<ReturnType<typeof loadSharp>>>): Promise<boolean> {
  const rgb = await image.flatten({ background: 'white' }).toColourspace('srgb').raw().toBuffer();
  return rgb.some((value, at) => at % 3 > 0 && Math.abs(value - rgb[at - 1]!) > GREY_SPREAD);
}

async function pixelsOf(path: string, { frame, resize, hasModel }: PixelsJob): Promise<PixelsJob['data']> {
  const isDeep = frame.dtype === 'uint16';
  const file = await readFile(path);
  // With a profile, sharp would move 16 bits into another gamut, and so change measured values.
  const image = (await loadSharp())(file, { autoOrient: true, ignoreIcc: isDeep });
  const { autoOrient, depth, channels, pages = 1, format } = await image.metadata();
  // libvips reads only the first frame of an animated PNG, and does not count the others.
  if (pages > 1 || (format === 'png' && file.subarray(0, file.indexOf('IDAT')).includes('acTL')))
    throw new EforestError('BAD_SHAPE', 'It is an animation. Save each frame as an image of its own.');
  if (depth === 'ushort' && !isDeep)
    throw new EforestError(
      'BAD_VALUE',
      'It has 16 bits for each value, more than the 8 of the model. Convert it to 8 bits, or train on such images.',
    );
  if (channels > 2 && frame.channels === 1 && (await hasColour(image.clone())))
    throw new EforestError(
      'BAD_VALUE',
      'It is in colour, but the model is of grey images. Convert it to grey, or train on images in colour.',
    );
  const { width, height } = autoOrient;
  if (resize) {
    image.resize(frame.width, frame.height, { fit: 'fill' });
  } else if (width !== frame.width || height !== frame.height) {
    throw new EforestError(
      'BAD_SHAPE',
      `Expected ${frame.width} × ${frame.height} pixels, but it has ${width} × ${height}.`,
      {
        remedies: [
          hasModel
            ? { option: 'resize', value: true, effect: "to stretch images to the model's size" }
            : { option: 'resize', effect: 'with a width and a height, to make all images one size' },
        ],
      },
    );
  }
  image.flatten({ background: 'white' });
  if (isDeep && depth === 'ushort') {
    const bytes = await image.toColourspace(colourspaceOf(frame, 'uint16')).raw({ depth }).toBuffer();
    return new Uint16Array(bytes.buffer, bytes.byteOffset, bytes.length / 2);
  }
  const bytes = await image.toColourspace(colourspaceOf(frame, 'uint8')).raw().toBuffer();
  return isDeep ? Uint16Array.from(bytes, (byte) => byte * BYTE_TO_16_BITS) : bytes;
}

const readPixels = defineImageStep(import.meta.url, 'readPixels', async (job: PixelsJob, path, row) => {
  const pixels = await pixelsOf(path, job).catch(refusing(path));
  copyBytes(pixels, job.data.subarray(row * product(shapeOf(job.frame))));
});

export async function* readImages(
  paths: readonly string[],
  options: ImageOptions & { onProgress?: ((progress: { done: number; total: number }) => void) | undefined },
  size: BatchSize,
): AsyncGenerator<Matrix> {
  const files = (await Promise.all(paths.map((path) => listImages(path, options)))).flat();
  await keepAsPrivateAsAll(files.map(({ path }) => path));
  const work = workOf(options);
  const all = files.map(({ path }) => path);
  const frame = await chooseFrame(all, options, work);
  const rowBytes = product(shapeOf(frame)) * bytesPer(frame.dtype);
  for (const { begin, end } of stretchesOf(files.length, rowsIn(size, rowBytes))) {
    const shape = checkShape([end - begin, ...shapeOf(frame)]);
    const data = allocate(frame.dtype, product(shape));
    const job = { frame, resize: Boolean(options.resize), hasModel: options.schema !== undefined, data };
    await readPixels(job, all.slice(begin, end), work);
    options.onProgress?.({ done: end, total: files.length });
    yield { data, shape, ids: [{ name: FILE_ID, values: files.slice(begin, end).map(({ name }) => name) }] };
  }
}

/**
 * The pixels that are painted: not black, or on a transparent ground not transparent. A lossy format leaves a halo, so
 * there they must be over half as bright as the brightest.
 */
export async function readMask(path: string, schema: Schema): Promise<Matrix> {
  await keepAsPrivateAsAll([path]);
  const image = (await loadSharp())(path, { autoOrient: true, ignoreIcc: true });
  const { format, depth } = await image.metadata().catch(refusing(path));
  const deep = depth === 'ushort' ? image.toColourspace('rgb16') : image.toColourspace('srgb');
  const { data, info } = await deep
    .ensureAlpha()
    .raw({ depth: 'ushort' })
    .toBuffer({ resolveWithObject: true })
    .catch(refusing(path));
  const rgba = new Uint16Array(data.buffer, data.byteOffset, data.length / 2);
  const each = (level: (at: number) => number): number[] =>
    Array.from({ length: rgba.length / 4 }, (_, pixel) => level(4 * pixel));
  const [alphas, lights] = [
    each((at) => rgba[at + 3]!),
    each((at) => Math.max(...rgba.subarray(at, at + 3))),
  ];
  const levels = new Set(alphas).size > 1 ? alphas : lights;
  const least =
    format === 'png' && levels === lights ? 0 : levels.reduce((most, level) => Math.max(most, level)) / 2;
  const painted = levels.map((level) => Number(level > least));
  if (levels === alphas && 2 * painted.filter(Boolean).length > painted.length) {
    const reason =
      'Either its transparent pixels or the others could be meant. Save it as white holes on black.';
    throw new EforestError('BAD_VALUE', reason, { file: path });
  }
  const channels = schema.kind === 'matrix' && schema.shape[2] === 3 ? 3 : 1;
  return {
    data: Uint8Array.from(painted.flatMap((on) => Array(channels).fill(on))),
    shape: [1, ...shapeOf({ ...info, channels })],
  };
}
