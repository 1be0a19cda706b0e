/** The row of pictures, from the original to its reconstruction. */
import { type Child, element, group } from '../dom.js';
import type { Model } from '../model.js';
import { counted, grouped, rounded } from '../words.js';
import { adviceToInvert, pixelInWords, widthsOf } from './figures.js';
import { backgroundOf, type Frame, type Scale } from './frame.js';
import { imageOfCode, imageOfRow, imageOfWidths, paint } from './paint.js';
import { pointOn } from './pointers.js';
import type { RoundTrip } from './round-trip.js';

export function createSteps(model: Model, frame: Frame) {
  const steps = group('steps');
  function step(title: string, className: string, ...caption: Child[]): HTMLCanvasElement {
    const canvas = element('canvas', { role: 'img', ariaLabel: title });
    const heading = element('h3', {}, title);
    steps.append(element('figure', { className }, heading, canvas, element('figcaption', {}, ...caption)));
    return canvas;
  }

  const [instruction, widest, leaves] = [element('span'), element('span'), element('span')];
  const advice = element('p', { className: 'advice', ariaLive: 'polite' });
  const sideways = element('span', { className: 'sideways' }, ' Start a stroke sideways.');
  const open = frame.channels === 1 ? 'What the code leaves open.' : 'The mean of red, green and blue.';
  const original = step('Original', 'original', advice, instruction, sideways);
  const filled = step('Filled in', 'filled result', 'Guessed from the other pixels.');
  const code = step('Code', 'code result', leaves);
  const widths =
    !model.rotated && step('Box width', 'widths result', open, group('legend', '0', element('i'), widest));
  const picked = step('Reconstruction', 'picked result', 'Made from the code alone.');
  const probe = element('p', { className: 'hint result' });
  let shown: RoundTrip | undefined;

  for (const canvas of [original, filled, widths, picked].filter((made) => made !== false)) {
    canvas.addEventListener('pointermove', (event) => {
      const [x, y] = pointOn(canvas, frame, event).map(Math.floor) as [number, number];
      const isInside = x >= 0 && x < frame.width && y >= 0 && y < frame.height;
      if (shown && isInside) probe.textContent = pixelInWords(shown, frame, x, y);
    });
  }

  function show(trip: RoundTrip, scale: Scale, usualBackground: number): void {
    const span = scale.white - scale.black;
    shown = trip;
    paint(filled, imageOfRow(frame, trip.whole, scale));
    paint(code, imageOfCode(trip.code, model.leaves));
    if (widths && trip.box) paint(widths, imageOfWidths(frame, widthsOf(trip.box), span));
    paint(picked, imageOfRow(frame, trip.picked, scale));
    const kept = trip.code.filter((leaf) => leaf !== null).length;
    leaves.textContent = `One leaf in ${kept < model.trees ? grouped(kept) : 'each'} of ${counted(model.trees, 'tree')}.`;
    widest.textContent = rounded(span);
    advice.textContent = adviceToInvert(backgroundOf(trip.original, frame, scale), usualBackground);
    probe.textContent = trip.box
      ? 'Point at a pixel to see its box.'
      : 'This model is rotated, so a pixel has no box of its own.';
  }

  return { element: steps, original, picked, instruction, probe, show };
}
