/** Only bytes say by their type what black and white are, so for other pixels the reader can. */
import { element, group } from '../dom.js';
import { holdsFloats, type MatrixSchema } from '../model.js';
import type { Scale } from './frame.js';

const WHITES: Record<string, number> = { int8: 127, uint16: 65_535 };

export function createScaleControl(schema: MatrixSchema, onChange: () => void) {
  let scale: Scale = { black: 0, white: holdsFloats(schema) ? 1 : (WHITES[schema.dtype] ?? 255) };
  let isGuess = true;
  const field = (value: number) => element('input', { type: 'number', step: 'any', value: `${value}` });
  const [black, white] = [field(scale.black), field(scale.white)];
  const control = group(
    'bar',
    element('label', {}, 'Black is', black),
    element('label', {}, 'White is', white),
  );
  control.hidden = schema.dtype === 'uint8';

  function take(): void {
    if (!(black.valueAsNumber < white.valueAsNumber)) return;
    isGuess = false;
    scale = { black: black.valueAsNumber, white: white.valueAsNumber };
    onChange();
  }

  control.oninput = take;
  return {
    element: control,
    scale: () => scale,
    /** For when the server finds that the model's floats run to 255. */
    guessBytes(): void {
      if (!isGuess || control.hidden) return;
      white.value = '255';
      take();
    },
  };
}
