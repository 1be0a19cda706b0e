/** What makes rows pictures, and files images. */
import { EforestError } from '../../errors.js';
import { shownShape } from '../rows/matrix.js';

const IMAGE_FORMATS = ['png', 'jpeg', 'webp'] as const;
export type ImageFormat = (typeof IMAGE_FORMATS)[number];

/** The identifier that carries each image's path below its folder. */
export const FILE_ID = 'file';

export interface Frame {
  width: number;
  height: number;
  channels: 1 | 3;
}

/** The format that a file's extension, or a format's name, stands for. */
export function imageFormatOf(name: string): ImageFormat | undefined {
  const extension = name.toLowerCase().split('.').at(-1)?.replace('jpg', 'jpeg');
  return IMAGE_FORMATS.find((format) => format === extension);
}

export const isImageName = (path: string): boolean => path.includes('.') && imageFormatOf(path) !== undefined;

export const shapeOf = ({ width, height, channels }: Frame): number[] =>
  channels === 1 ? [height, width] : [height, width, channels];

const COLOURSPACES = { uint8: { 1: 'b-w', 3: 'srgb' }, uint16: { 1: 'grey16', 3: 'rgb16' } };

/** By its name in sharp. */
export const colourspaceOf = ({ channels }: Frame, dtype: 'uint8' | 'uint16'): string =>
  COLOURSPACES[dtype][channels];

/** Rows are height × width, with 1 or 3 channels last. A flat row is taken for a grey square if it can be one. */
export function frameOf(rowShape: readonly number[]): Frame {
  const side = Math.sqrt(rowShape[0] ?? 0);
  const [height, width, channels = 1, ...more] = rowShape.length === 1 && side > 1 ? [side, side] : rowShape;
  if (Number.isInteger(height) && width && (channels === 1 || channels === 3) && more.length === 0) {
    return { height: height!, width, channels };
  }
  throw new EforestError(
    'BAD_SHAPE',
    `Rows of ${shownShape(rowShape)} values are not images, which are height × width or height × width × 3.`,
  );
}

export async function loadSharp() {
  return (await import('sharp')).default;
}
