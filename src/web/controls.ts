/** The slider that loses trees, the switch that picks values, and the figures beside them. */
import { element, group, hint } from './dom.js';
import type { Code, Model } from './model.js';
import { seededRandom } from './random.js';
import { TabStore } from './tab-store.js';
import { counted, grouped } from './words.js';

const VALUES: Record<string, string> = {
  refined: 'A point of the box that also fits the related columns.',
  mean: 'The mean of the training values inside the box.',
  median: 'The median of the training values inside the box.',
  midpoint: 'The middle of the box.',
  min: 'The lowest corner of the box.',
  max: 'The highest corner of the box.',
};

export interface Choice {
  value: string;
  kept: number;
  damage(code: Code): Code;
}

/** Trees are lost in one shuffled order, so that each step of the slider only widens the box. */
function losingTurns(trees: number): number[] {
  const random = seededRandom(1);
  const keys = Array.from({ length: trees }, random);
  return [...keys.keys()].sort((a, b) => keys[a]! - keys[b]!);
}

/** Radio buttons that look like one switch, whose choice outlasts a reload. */
export function switchOf(model: Model, name: string, values: string[]) {
  const store = new TabStore<string>(model, name);
  const chosen = values.find((value) => value === store.read()) ?? values[0];
  const radios = values.map((value) =>
    element('input', {
      type: 'radio',
      name,
      value,
      checked: value === chosen,
      oninput: () => store.write(value),
    }),
  );
  return {
    element: group('switch', ...radios.map((radio) => element('label', {}, radio, radio.value))),
    value: (): string => radios.find(({ checked }) => checked)!.value,
    reset: (): void => radios[0]!.click(),
  };
}

export function createControls(model: Model, onChange: () => void) {
  const { trees, refined } = model;
  const store = new TabStore<string>(model, 'lost');
  const turns = losingTurns(trees);
  const value = store.read() ?? '0';
  const slider = element('input', { type: 'range', id: 'lost', min: '0', max: `${trees}`, value });
  const [count, meaning] = [element('span'), hint()];
  const offered = Object.keys(VALUES).filter((name) => refined || name !== 'refined');
  const values = switchOf(model, 'value', offered);

  function choice(): Choice {
    const lost = slider.valueAsNumber;
    return {
      value: values.value(),
      kept: trees - lost,
      damage: (code) => code.map((leaf, tree) => (turns[tree]! < lost ? null : leaf)),
    };
  }

  function describe(): void {
    count.textContent = `${grouped(slider.valueAsNumber)} of ${grouped(trees)}`;
    meaning.textContent = VALUES[choice().value]!;
  }

  const controls = group(
    'controls',
    group(
      'control',
      group('title', element('label', { htmlFor: 'lost' }, 'Trees lost'), count),
      slider,
      hint('Fewer trees leave a wider box, but the code still decodes.'),
    ),
    element(
      'fieldset',
      { className: 'control' },
      element('legend', { className: 'title' }, 'Value to pick'),
      values.element,
      meaning,
    ),
  );
  controls.oninput = () => {
    store.write(slider.value);
    describe();
    onChange();
  };
  describe();
  return { element: controls, choice };
}

export const stat = (name: string, value: string, remark: string) =>
  group('stat', element('dt', {}, name), element('dd', {}, element('b', {}, value), hint(remark)));

export function sizeStat({ codeBytes, rowBytes, trees }: Model, kept: number, row: string): HTMLElement {
  const bytes = counted((codeBytes / trees) * kept, 'byte');
  return stat(
    kept < trees ? 'Code left' : 'Code size',
    bytes,
    `The ${row} takes ${counted(rowBytes, 'byte')}.`,
  );
}
