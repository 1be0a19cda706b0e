/** The original image, at the model's size: drawn by hand, made up, or read from a file. */
import type { Model } from '../model.js';
import { TabStore } from '../tab-store.js';
import { clamp } from './figures.js';
import { backgroundOf, type Frame, imageDrawn, valuesOf } from './frame.js';
import type { Point } from './pointers.js';

const BYTES = { black: 0, white: 255 };
const [DARK_INK, LIGHT_INK] = [17, 238];
/** As shares of the image's shorter side. */
const [PEN_WIDTH, ERASER_WIDTH] = [1 / 12, 1 / 5];
const MOST_UNDONE = 50;

/** A picture comes from a file, or is a sample of which a part was erased. */
type Origin = 'sample' | 'picture' | 'drawing';

function distanceToLine([x, y]: Point, [fromX, fromY]: Point, [toX, toY]: Point): number {
  const [across, down] = [toX - fromX, toY - fromY];
  const share = clamp(((x - fromX) * across + (y - fromY) * down) / (across ** 2 + down ** 2 || 1));
  return Math.hypot(x - fromX - share * across, y - fromY - share * down);
}

export class Sketch {
  /** An erased pixel is clear, but keeps its colour. A change makes a new image, so that `undo` has the old one. */
  image: ImageData;
  origin: Origin = 'sample';
  readonly #frame: Frame;
  readonly #onChange: () => void;
  /** It holds a character for each byte. */
  readonly #store: TabStore<{ bytes: string; origin: Origin }>;
  readonly #earlier: [ImageData, Origin][] = [];
  /** From 0 to 1. Strokes leave it alone, so that the ink keeps its colour. */
  #background = 0;

  constructor(model: Model, frame: Frame, onChange: () => void) {
    this.image = new ImageData(frame.width, frame.height);
    this.#frame = frame;
    this.#onChange = onChange;
    this.#store = new TabStore(model, `sketch of ${frame.width} × ${frame.height}`);
  }

  #show(image: ImageData, origin: Origin): void {
    [this.image, this.origin] = [image, origin];
    const bytes = Array.from(image.data, (byte) => String.fromCharCode(byte)).join('');
    this.#store.write(origin === 'sample' ? undefined : { bytes, origin });
    this.#onChange();
  }

  #put(image: ImageData, origin: Origin): void {
    this.#background = backgroundOf(valuesOf(image, this.#frame, BYTES), this.#frame, BYTES);
    this.#show(image, origin);
  }

  #withBytes(change: (byte: number, at: number) => number): ImageData {
    return new ImageData(this.image.data.map(change), this.#frame.width);
  }

  #blank(background: number): ImageData {
    return this.#withBytes((_, at) => (at % 4 === 3 ? 255 : 255 * background));
  }

  /** Brings back what was there before a reload. */
  restore(): void {
    const kept = this.#store.read();
    if (kept === undefined) return;
    const image = this.#withBytes((_, at) => kept.bytes.charCodeAt(at));
    this.#put(image, kept.origin);
  }

  /** Marks where `undo` goes back to, unless there is no image yet. */
  remember(): void {
    if (this.image.data.some(Boolean)) this.#earlier.push([this.image, this.origin]);
    if (this.#earlier.length > MOST_UNDONE) this.#earlier.shift();
  }

  get canUndo(): boolean {
    return this.#earlier.length > 0;
  }

  undo(): void {
    if (this.canUndo) this.#put(...this.#earlier.pop()!);
  }

  replace(image: ImageData, origin: Origin): void {
    this.remember();
    this.#put(image, origin);
  }

  clear(background: number): void {
    this.replace(this.#blank(background), 'drawing');
  }

  invert(): void {
    const inverted = this.#withBytes((byte, at) => (at % 4 === 3 ? byte : 255 - byte));
    this.replace(inverted, this.origin);
  }

  /** As the command does, it stretches the image and lays transparency on white. */
  async open(file: File): Promise<void> {
    const { width, height } = this.#frame;
    const size = { resizeWidth: width, resizeHeight: height };
    const bitmap = await createImageBitmap(file, { ...size, resizeQuality: 'high' }).catch(() => {
      throw new Error(`“${file.name}” is not an image that the page can read. Try a PNG, JPEG or WebP.`);
    });
    const image = imageDrawn(this.#frame, (pen) => {
      pen.fillStyle = 'white';
      pen.fillRect(0, 0, width, height);
      pen.drawImage(bitmap, 0, 0);
    });
    this.replace(image, 'picture');
  }

  /** The first stroke takes the place of an untouched sample. */
  draw(from: Point, to: Point): void {
    if (this.origin === 'sample') [this.image, this.origin] = [this.#blank(this.#background), 'drawing'];
    const ink = this.#background > 0.5 ? DARK_INK : LIGHT_INK;
    const covers = this.#covers(from, to, PEN_WIDTH);
    const image = this.#withBytes((byte, at) => {
      const cover = covers[at >> 2]!;
      if (at % 4 === 3) return cover >= 0.5 ? 255 : byte;
      return byte + cover * (ink - byte);
    });
    this.#show(image, this.origin);
  }

  erase(from: Point, to: Point): void {
    const covers = this.#covers(from, to, ERASER_WIDTH);
    const image = this.#withBytes((byte, at) => (at % 4 === 3 && covers[at >> 2]! >= 0.5 ? 0 : byte));
    this.#show(image, this.origin === 'sample' ? 'picture' : this.origin);
  }

  /** How much of each pixel lies under a line with round ends. */
  #covers(from: Point, to: Point, lineWidth: number): number[] {
    const { width, height } = this.#frame;
    const reach = (Math.max(1, lineWidth * Math.min(width, height)) + 1) / 2;
    return Array.from({ length: width * height }, (_, pixel) =>
      clamp(reach - distanceToLine([(pixel % width) + 0.5, Math.floor(pixel / width) + 0.5], from, to)),
    );
  }
}
