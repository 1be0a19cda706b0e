/** Lists the models, and shows the one that the address names. */
import { listModels } from './api.js';
import { element, group, setChildren } from './dom.js';
import { Live } from './live.js';
import type { Model } from './model.js';
import { modelPanel } from './model-panel.js';
import { notice } from './notices.js';

const chooser = document.getElementById('chooser')!;
const place = document.getElementById('view')!;

const addressOf = (model: string): string => `?${new URLSearchParams({ model })}`;

function start(models: Model[]): void {
  const panels = models.map((model) => modelPanel(model, place));
  const about = element('div');
  const options = models.map(({ name }) => element('option', { value: name }, name));
  const list = element('select', { id: 'model' }, ...options);

  function followAddress(): void {
    const wanted = new URLSearchParams(location.search).get('model');
    const found = models.findIndex(({ name }) => name === wanted);
    list.selectedIndex = Math.max(found, 0);
    history.replaceState(null, '', addressOf(list.value));
    document.title = `${list.value} · eforest`;
    const panel = panels[list.selectedIndex]!;
    const isUnknown = wanted !== null && found < 0;
    setChildren(about, panel.about, isUnknown && notice(`This server has no model “${wanted}”.`));
    panel.show();
  }

  list.onchange = () => {
    history.pushState(null, '', addressOf(list.value));
    followAddress();
  };
  addEventListener('popstate', followAddress);
  const heading =
    models.length > 1
      ? group('model', element('label', { htmlFor: 'model' }, 'Model'), list)
      : group('model', 'Model', element('b', {}, models[0]!.name));
  setChildren(chooser, heading, about);
  followAddress();
}

const loading = new Live(group(''), async (signal) => {
  const models = await listModels(signal);
  return () => start(models);
});
setChildren(place, loading.banner);
loading.refresh();
