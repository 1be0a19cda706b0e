/** One model's summary and view. It lives on while another model is shown, and so keeps its input. */
import { element, group, hint, setChildren, type View } from './dom.js';
import { takeDrops } from './files.js';
import { frameOf } from './image/frame.js';
import { imageView } from './image/view.js';
import type { Model } from './model.js';
import { TabStore } from './tab-store.js';
import { tableView } from './table/view.js';
import { counted } from './words.js';

/** Flat rows of 4, 9 or 16 numbers are square too, but seldom images. */
const LEAST_SIDE = 8;

function summaryOf({ trees, columns, schema, training }: Model): string {
  const isShaped = schema.kind === 'matrix' && schema.shape.length > 1;
  return [
    counted(trees, 'tree'),
    isShaped ? schema.shape.join(' × ') : counted(columns, 'column'),
    training.library ? `from ${training.library}` : counted(training.rows, 'training row'),
  ].join(' · ');
}

export function modelPanel(model: Model, place: Element) {
  const { schema } = model;
  const frame = schema.kind === 'matrix' ? frameOf(schema) : undefined;
  const isSmall = frame !== undefined && Math.min(frame.width, frame.height) < LEAST_SIDE;
  const isInDoubt =
    schema.kind === 'matrix' && frame?.channels === 1 && (schema.shape.length === 1 || isSmall);
  const store = new TabStore<boolean>(model, 'as images');
  const asImages = element('input', { type: 'checkbox', checked: !isInDoubt || (store.read() ?? !isSmall) });
  let [images, table]: (View | undefined)[] = [];

  function chosenView(): View {
    if (schema.kind === 'matrix' && frame && asImages.checked) {
      images ??= imageView(model, schema, frame);
      return images;
    }
    table ??= tableView(model);
    return table;
  }

  function show(): void {
    const view = chosenView();
    takeDrops(view.open);
    setChildren(place, view.element);
  }

  asImages.onchange = () => {
    store.write(asImages.checked);
    show();
  };
  const about = group(
    '',
    hint(summaryOf(model)),
    isInDoubt && element('label', {}, asImages, 'Rows are images'),
  );
  return { about, show };
}
