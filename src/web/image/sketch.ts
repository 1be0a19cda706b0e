/** The original image, at the model's size: drawn by hand, made up, or read from a file. */

import { seededRandom } from '../random.js';
import type { Frame } from './frame.js';
import { drawSample } from './sample.js';

type Point = [x: number, y: number];

/** Where a pointer is on a canvas that shows the frame, in the frame's pixels. */
export function pointOn(canvas: HTMLCanvasElement, frame: Frame, { clientX, clientY }: PointerEvent): Point {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  const zoom = Math.min(width / frame.width, height / frame.height);
  return [
    (clientX - left - width / 2) / zoom + frame.width / 2,
    (clientY - top - height / 2) / zoom + frame.height / 2,
  ];
}

export class Sketch {
  readonly #frame: Frame;
  readonly #pen: CanvasRenderingContext2D;
  readonly #onChange: (image: ImageData) => void;
  readonly #random = seededRandom(7);
  #samples = 0;
  #isInverted = false;

  constructor(frame: Frame, onChange: (image: ImageData) => void) {
    const canvas = Object.assign(document.createElement('canvas'), {
      width: frame.width,
      height: frame.height,
    });
    this.#frame = frame;
    this.#pen = canvas.getContext('2d', { willReadFrequently: true })!;
    this.#onChange = onChange;
  }

  #change(draw: (pen: CanvasRenderingContext2D) => void): void {
    this.#pen.save();
    draw(this.#pen);
    this.#pen.restore();
    this.#onChange(this.#pen.getImageData(0, 0, this.#frame.width, this.#frame.height));
  }

  #cover(colour: string): void {
    this.#pen.fillStyle = colour;
    this.#pen.fillRect(0, 0, this.#frame.width, this.#frame.height);
  }

  sample(): void {
    this.#isInverted = false;
    this.#change((pen) => drawSample(pen, this.#frame, this.#samples++, this.#random));
  }

  clear(): void {
    this.#isInverted = false;
    this.#change(() => this.#cover('black'));
  }

  invert(): void {
    this.#isInverted = !this.#isInverted;
    this.#change((pen) => {
      pen.globalCompositeOperation = 'difference';
      this.#cover('white');
    });
  }

  /** As the command does, it stretches the image and lays transparency on white. */
  async open(file: File): Promise<void> {
    const size = { resizeWidth: this.#frame.width, resizeHeight: this.#frame.height };
    const image = await createImageBitmap(file, { ...size, resizeQuality: 'high' }).catch(() => {
      throw new Error(`“${file.name}” is not an image that the page can read. Try a PNG, JPEG or WebP.`);
    });
    this.#isInverted = false;
    this.#change((pen) => {
      this.#cover('white');
      pen.drawImage(image, 0, 0);
    });
  }

  takeStrokesFrom(canvas: HTMLCanvasElement): void {
    const lineWidth = Math.max(1, Math.min(this.#frame.width, this.#frame.height) / 12);
    let last: Point;
    const strokeTo = (to: Point): void =>
      this.#change((pen) => {
        Object.assign(pen, { lineWidth, lineCap: 'round', strokeStyle: this.#isInverted ? '#111' : '#eee' });
        pen.beginPath();
        pen.moveTo(...last);
        // A line of no length would leave no dot.
        pen.lineTo(to[0] + 0.01, to[1]);
        pen.stroke();
        last = to;
      });
    canvas.onpointerdown = (event) => {
      if (event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      last = pointOn(canvas, this.#frame, event);
      strokeTo(last);
    };
    canvas.onpointermove = (event) => {
      if (canvas.hasPointerCapture(event.pointerId)) strokeTo(pointOn(canvas, this.#frame, event));
    };
  }
}
