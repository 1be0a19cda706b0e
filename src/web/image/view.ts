/** An image, its code, its box and its reconstruction. */
import { decode, encode } from '../api.js';
import { createControls, sizeStat, stat } from '../controls.js';
import { button, type Child, card, element, group, setChildren } from '../dom.js';
import { downloadButton, fileChooser, takeDrops } from '../files.js';
import { live, rememberingLast } from '../live.js';
import { type Code, holdsFloats, type MatrixSchema, type Model } from '../model.js';
import { Notices } from '../notices.js';
import { counted, rounded } from '../words.js';
import { type Frame, rowOf } from './frame.js';
import { paintCode, paintRow, paintWidths } from './paint.js';
import { createScaleControl } from './scale-control.js';
import { pointOn, Sketch } from './sketch.js';

interface Result {
  original: number[];
  code: Code;
  picked: number[];
  lows: number[];
  highs: number[];
}

const picture = (ariaLabel: string, className = '') =>
  element('canvas', { role: 'img', ariaLabel, className });

const step = (canvas: HTMLCanvasElement, ...caption: Child[]) =>
  element('figure', {}, element('h3', {}, canvas.ariaLabel!), canvas, element('figcaption', {}, ...caption));

const meanOf = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

function pixelInWords({ original, lows, highs, picked }: Result, frame: Frame, x: number, y: number): string {
  const at = (y * frame.width + x) * frame.channels;
  const of = (row: number[]): string =>
    row
      .slice(at, at + frame.channels)
      .map((value) => rounded(value ?? Number.NaN))
      .join('/');
  return `Pixel ${x}, ${y} was ${of(original)}. Its box runs from ${of(lows)} to ${of(highs)}, and it came back as ${of(picked)}.`;
}

export function imageView(model: Model, schema: MatrixSchema, frame: Frame): HTMLElement {
  const pictures = {
    original: picture('Original', 'drawable'),
    code: picture('Code', 'code'),
    widths: picture('Box width'),
    picked: picture('Reconstruction'),
  };
  const view = group('view');
  const notices = new Notices();
  const stats = element('dl', { className: 'stats' });
  const [widest, probe] = [element('span'), element('p', { className: 'hint probe' })];
  let image: ImageData;
  let row: number[];
  let result: Result | undefined;

  const encoded = rememberingLast((values: number[]) => encode(model, { rows: [values] }));
  const refresh = live(
    view,
    async () => {
      const [original, scale, { value, kept, damage }] = [row, scaling.scale(), controls.choice()];
      const { codeOf, warnings } = await encoded(original);
      const code = damage(codeOf(0));
      const rowBy = async (pick: string) => (await decode<number>(model, [code], pick))[0]!;
      const [picked, lows, highs] = await Promise.all([rowBy(value), rowBy('min'), rowBy('max')]);
      return () => {
        const span = scale.white - scale.black;
        const widths = highs.map((high, at) => high - lows[at]!);
        const error = meanOf(picked.map((pixel, at) => (pixel - original[at]!) ** 2));
        result = { original, code, picked, lows, highs };
        paintCode(pictures.code, code, model.leaves);
        paintWidths(pictures.widths, frame, widths, span);
        paintRow(pictures.picked, frame, picked, scale);
        widest.textContent = rounded(span);
        probe.textContent = 'Point at a pixel to see its box.';
        setChildren(
          stats,
          sizeStat(model, kept, 'image'),
          stat(
            'Mean box width',
            rounded(meanOf(widths)),
            `Pixels run from ${scale.black} to ${scale.white}.`,
          ),
          stat(
            'Mean squared error',
            rounded(error),
            `A typical pixel is off by ${rounded(Math.sqrt(error))}.`,
          ),
        );
        notices.warn(warnings);
        if (warnings.some((warning) => warning.code === 'SCALED_INPUT')) scaling.guessBytes();
      };
    },
    notices.fail,
  );

  function takeImage(next = image): void {
    image = next;
    row = rowOf(image, frame, scaling.scale());
    if (!holdsFloats(schema)) row = row.map(Math.round);
    paintRow(pictures.original, frame, row, scaling.scale());
    refresh();
  }

  const controls = createControls(model, refresh);
  const scaling = createScaleControl(schema, takeImage);
  const sketch = new Sketch(frame, takeImage);
  const open = (file: File) => sketch.open(file).catch(notices.fail);
  sketch.takeStrokesFrom(pictures.original);
  takeDrops(open);
  for (const canvas of [pictures.original, pictures.widths, pictures.picked]) {
    canvas.addEventListener('pointermove', (event) => {
      const [x, y] = pointOn(canvas, frame, event).map(Math.floor) as [number, number];
      const isInside = x >= 0 && x < frame.width && y >= 0 && y < frame.height;
      if (result && isInside) probe.textContent = pixelInWords(result, frame, x, y);
    });
  }

  function shown(): Result {
    if (result === undefined) throw new Error('There is no result to download yet.');
    return result;
  }
  const codeFile = async () =>
    new Blob([JSON.stringify({ fingerprint: model.fingerprint, codes: [shown().code] })]);
  const imageFile = async () =>
    shown() && new Promise<Blob>((give) => pictures.picked.toBlob((png) => give(png!)));

  setChildren(
    view,
    card(
      'There and back',
      group(
        'bar actions',
        button('Another sample', () => sketch.sample(), 'primary'),
        fileChooser('Choose an image', 'image/*', open),
        button('Clear', () => sketch.clear()),
        button('Invert', () => sketch.invert()),
      ),
      scaling.element,
      group(
        'steps',
        step(pictures.original, 'Draw here, or drop in an image.'),
        step(pictures.code, `One leaf in each of ${counted(model.trees, 'tree')}.`),
        step(pictures.widths, 'What the code leaves open.', group('legend', '0', element('i'), widest)),
        step(pictures.picked, 'Made from the code alone.'),
      ),
      controls.element,
      stats,
      notices.element,
      group(
        'bar foot',
        probe,
        downloadButton('Download code', `${model.name}-code.json`, codeFile, notices.fail),
        downloadButton('Download image', `${model.name}-decoded.png`, imageFile, notices.fail),
      ),
    ),
  );
  sketch.sample();
  return view;
}
