/** Lists the models, and shows the chosen one. */
import { listModels } from './api.js';
import { element, hint, setChildren } from './dom.js';
import { frameOf } from './image/frame.js';
import { imageView } from './image/view.js';
import type { Model } from './model.js';
import { Notices } from './notices.js';
import { tableView } from './table/view.js';
import { counted } from './words.js';

/** Flat rows of 4, 9 or 16 numbers are square too, but seldom images. */
const LEAST_SIDE = 8;

const chooser = document.getElementById('chooser')!;
const view = document.getElementById('view')!;

function summaryOf({ trees, columns, schema, training }: Model): string {
  const isShaped = schema.kind === 'matrix' && schema.shape.length > 1;
  return [
    counted(trees, 'tree'),
    isShaped ? schema.shape.join(' × ') : counted(columns, 'column'),
    training.library ? `from ${training.library}` : counted(training.rows, 'training row'),
  ].join(' · ');
}

function show(model: Model, about: Element): void {
  const { schema } = model;
  const frame = schema.kind === 'matrix' ? frameOf(schema) : undefined;
  const isInDoubt =
    schema.kind === 'matrix' && frame?.channels === 1 && (schema.shape.length === 1 || isSmall(frame));
  const asImage = element('input', { type: 'checkbox', checked: frame && !(isInDoubt && isSmall(frame)) });
  const open = (): void =>
    setChildren(
      view,
      schema.kind === 'matrix' && frame && asImage.checked
        ? imageView(model, schema, frame)
        : tableView(model),
    );
  asImage.onchange = open;
  setChildren(about, hint(summaryOf(model)), isInDoubt && element('label', {}, asImage, 'Rows are images'));
  open();
}

const isSmall = ({ width, height }: { width: number; height: number }): boolean =>
  Math.min(width, height) < LEAST_SIDE;

async function start(): Promise<void> {
  const models = await listModels();
  const about = element('div');
  const list = element('select', { id: 'model' }, ...models.map(({ name }) => element('option', {}, name)));
  list.onchange = () => show(models[list.selectedIndex]!, about);
  const heading =
    models.length > 1
      ? element('p', { className: 'model' }, element('label', { htmlFor: 'model' }, 'Model'), list)
      : element('p', { className: 'model' }, 'Model', element('b', {}, models[0]!.name));
  setChildren(chooser, heading, about);
  show(models[0]!, about);
}

start().catch((error) => {
  const notices = new Notices();
  notices.fail(error);
  setChildren(view, notices.element);
});
