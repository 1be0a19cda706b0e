/** An image, its code, its box and its reconstruction. */
import { Client } from '../api.js';
import { createControls, sizeStat, switchOf } from '../controls.js';
import { button, card, element, group, setChildren, type View } from '../dom.js';
import { downloadButton, fileChooser } from '../files.js';
import { Live, rememberingLast } from '../live.js';
import { type Code, holdsFloats, type MatrixSchema, type Model, type Warning } from '../model.js';
import { notice, noticeList } from '../notices.js';
import { statsOf } from './figures.js';
import { backgroundOf, type Frame, type Pixels, valuesOf, withHoles } from './frame.js';
import { imageOfRow, paint } from './paint.js';
import { followStrokes } from './pointers.js';
import { roundTripper, usualOf } from './round-trip.js';
import { sampler } from './sample.js';
import { createScaleControl } from './scale-control.js';
import { Sketch } from './sketch.js';
import { createSteps } from './steps.js';

/** The server speaks of rows and columns. */
const inPixels = ({ code, message }: Warning): string =>
  code === 'OUT_OF_RANGE'
    ? 'Many pixels are lighter or darker than any training image was at their place, so they cannot come back as they are.'
    : message;

export function imageView(model: Model, schema: MatrixSchema, frame: Frame): View {
  const view = group('view');
  const steps = createSteps(model, frame);
  const notices = noticeList();
  const stats = element('dl', { className: 'stats result' });
  const tools = switchOf(model, 'tool', ['Pen', 'Eraser']);
  const isErasing = (): boolean => model.fills && tools.value() === 'Eraser';
  const undo = button('Undo', () => sketch.undo());
  let drawn: number[];
  let usualBackground = 0;
  let wantsSample = true;
  let row: Pixels = [];
  let shownCode: Code;

  const [usualImages, roundTrip] = [rememberingLast(usualOf), roundTripper()];
  const sample = sampler(model, schema, frame);
  const live = new Live(view, async (signal) => {
    const client = new Client(model, signal);
    const usual = await usualImages(model, client);
    const [scale, choice, truth] = [scaling.scale(), controls.choice(), drawn];
    usualBackground = backgroundOf(usual.median, frame, scale);
    if (wantsSample) {
      const image = await sample(client, usual, scale);
      // What the user has drawn meanwhile stays.
      return () => wantsSample && sketch.replace(image, 'sample');
    }
    const trip = await roundTrip(client, row, choice);
    return () => {
      shownCode = trip.code;
      steps.show(trip, scale, usualBackground);
      setChildren(stats, sizeStat(model, choice.kept, 'image'), ...statsOf(trip, truth, scale));
      setChildren(notices, ...trip.warnings.map((warning) => notice(inPixels(warning))));
    };
  });

  /** Never within a stroke, where the canvas would move under the pointer. */
  function arrange(): void {
    if (isStroking()) return;
    steps.element.classList.toggle('filling', isErasing() || row.includes(null));
    steps.element.classList.toggle('drawing', sketch.origin === 'drawing' && !isErasing());
    undo.ariaDisabled = `${!sketch.canUndo}`;
    steps.instruction.textContent = isErasing()
      ? 'Erase a part to see it filled in.'
      : `${sketch.origin === 'sample' ? 'A sample. Draw your own' : 'Draw here'}, or drop in an image.`;
  }

  function takeImage(): void {
    wantsSample = false;
    drawn = valuesOf(sketch.image, frame, scaling.scale());
    if (!holdsFloats(schema)) drawn = drawn.map(Math.round);
    row = withHoles(drawn, sketch.image, frame);
    paint(steps.original, imageOfRow(frame, row, scaling.scale()));
    arrange();
    live.refresh();
  }

  const controls = createControls(model, live.refresh);
  const scaling = createScaleControl(model, schema, takeImage);
  const sketch = new Sketch(model, frame, takeImage);
  const isStroking = followStrokes(
    steps.original,
    frame,
    () => sketch.remember(),
    (from, to) => (isErasing() ? sketch.erase(from, to) : sketch.draw(from, to)),
    // The browser cancels a stroke that turns out to be a scroll.
    (isCancelled) => (isCancelled ? sketch.undo() : arrange()),
  );
  const open = (file: File) => sketch.open(file).catch(live.complain);
  const clear = (): void => {
    tools.reset();
    sketch.clear(usualBackground);
  };
  const askForSample = (): void => {
    wantsSample = true;
    live.refresh();
  };
  tools.element.oninput = arrange;

  const codeFile = async () =>
    new Blob([JSON.stringify({ fingerprint: model.fingerprint, codes: [shownCode] })]);
  const imageFile = () => new Promise<Blob>((give) => steps.picked.toBlob((png) => give(png!)));

  setChildren(
    view,
    card(
      'There and back',
      group(
        'bar actions',
        button('Another sample', askForSample, 'primary'),
        fileChooser('Choose an image', 'image/*', open),
        button('Clear', clear),
        button('Invert', () => sketch.invert()),
        undo,
        model.fills && tools.element,
      ),
      steps.element,
      notices,
      controls.element,
      scaling.element,
      stats,
      group(
        'bar foot',
        steps.probe,
        downloadButton('Download code', `${model.name}-code.json`, codeFile, live),
        downloadButton('Download image', `${model.name}-decoded.png`, imageFile, live),
      ),
    ),
    live.banner,
  );
  sketch.restore();
  live.refresh();
  return { element: view, open };
}
