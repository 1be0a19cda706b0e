/** Formats that learn nothing: JPEG, WebP and deflate. Their sizes are means, and include any header. */
import { deflateRawSync } from 'node:zlib';
import sharp from 'sharp';
import { mean } from 'simple-statistics';
import { type Matrix, rowCount, sliceRows } from '../../../src/data/rows/matrix.js';
import { bytesOf } from '../../data.js';

export interface Coded {
  name: string;
  codeBytes: number;
  decoded: Matrix;
}

const FORMATS = { JPEG: 'jpeg', WebP: 'webp' } as const;
/** So many images choose the quality. */
const TRIED_IMAGES = 100;

const imagesOf = (rows: Matrix): Buffer[] =>
  Array.from({ length: rowCount(rows) }, (_, row) => bytesOf(sliceRows(rows, row, row + 1).data));

const meanBytes = (files: readonly Buffer[]): number => mean(files.map(({ length }) => length));

export const deflated = (rows: Matrix): Coded => ({
  name: 'deflate',
  codeBytes: meanBytes(imagesOf(rows).map((image) => deflateRawSync(image, { level: 9 }))),
  decoded: rows,
});

/** At the highest quality that keeps to those bytes, or else at the lowest. */
export async function lossy(name: keyof typeof FORMATS, rows: Matrix, bytes: number): Promise<Coded> {
  const [, height = 0, width = 0, channels = 1] = rows.shape;
  const space = channels === 1 ? 'b-w' : 'srgb';
  const raw = { width, height, channels: channels as 1 | 3 };
  const encode = (images: Buffer[], quality: number): Promise<Buffer[]> =>
    Promise.all(
      images.map((image) =>
        sharp(image, { raw }).toColourspace(space).toFormat(FORMATS[name], { quality }).toBuffer(),
      ),
    );
  const images = imagesOf(rows);
  let quality = 1;
  for (let tooHigh = 101; quality + 1 < tooHigh; ) {
    const middle = Math.floor((quality + tooHigh) / 2);
    if (meanBytes(await encode(images.slice(0, TRIED_IMAGES), middle)) <= bytes) quality = middle;
    else tooHigh = middle;
  }
  const files = await encode(images, quality);
  const pixels = await Promise.all(files.map((file) => sharp(file).toColourspace(space).raw().toBuffer()));
  return {
    name: `${name}, quality ${quality}`,
    codeBytes: meanBytes(files),
    decoded: { data: Buffer.concat(pixels), shape: rows.shape },
  };
}
