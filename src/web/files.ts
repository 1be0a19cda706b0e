/** Files into the page, and out of it. */
import { button, element, group } from './dom.js';

export function fileChooser(label: string, accept: string, take: (file: File) => void): HTMLElement {
  const input = element('input', { type: 'file', accept, hidden: true });
  input.onchange = () => {
    const file = input.files?.[0];
    // Otherwise the same file could not be chosen twice.
    input.value = '';
    if (file) take(file);
  };
  return group(
    'chooser',
    button(label, () => input.click()),
    input,
  );
}

/** A file may land anywhere on the page, where the browser would otherwise leave to show it. */
export function takeDrops(take: (file: File) => void): void {
  const { body } = document;
  const mark = (isOver: boolean) => (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    body.classList.toggle('dropping', isOver);
  };
  body.ondragover = mark(true);
  body.ondragleave = mark(false);
  body.ondrop = (event) => {
    mark(false)(event);
    const file = event.dataTransfer?.files[0];
    if (file) take(file);
  };
}

const SAVING_MS = 60_000;

export function downloadButton(
  label: string,
  name: string,
  make: () => Promise<Blob>,
  fail: (error: unknown) => void,
): HTMLElement {
  async function save(): Promise<void> {
    // Unlike `disabled`, these keep the keyboard's focus.
    if (made.ariaDisabled === 'true' || made.ariaBusy === 'true') return;
    made.ariaBusy = 'true';
    try {
      const href = URL.createObjectURL(await make());
      element('a', { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), SAVING_MS);
    } catch (error) {
      fail(error);
    }
    made.ariaBusy = 'false';
  }
  const made = button(label, save, 'download');
  // There is nothing to save before the first result.
  made.ariaDisabled = 'true';
  return made;
}
