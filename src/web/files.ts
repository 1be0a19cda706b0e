/** Files into the page, and out of it. */
import { button, element, group } from './dom.js';
import type { Live } from './live.js';

export function fileChooser(label: string, accept: string, take: (file: File) => void): HTMLElement {
  const input = element('input', { type: 'file', accept, hidden: true });
  input.onchange = () => {
    const file = input.files?.[0];
    // Otherwise the same file could not be chosen twice.
    input.value = '';
    if (file) take(file);
  };
  const opener = button(label, () => input.click());
  return group('', opener, input);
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

function resultButton(label: string, failure: string, live: Live, give: () => Promise<void>): HTMLElement {
  async function run(): Promise<void> {
    // Unlike `disabled`, these keep the keyboard's focus.
    if (made.ariaDisabled === 'true' || made.ariaBusy === 'true') return;
    made.ariaBusy = 'true';
    live.dismiss();
    await give().catch((error) => live.complain(`${failure} ${error.message}`));
    made.ariaBusy = 'false';
  }
  const made = button(label, run, 'download');
  // There is nothing to give before the first result.
  made.ariaDisabled = 'true';
  return made;
}

export const downloadButton = (label: string, name: string, make: () => Promise<Blob>, live: Live) =>
  resultButton(label, 'Nothing was saved.', live, async () => {
    const href = URL.createObjectURL(await live.fresh().then(make));
    element('a', { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), SAVING_MS);
  });

const COPIED_MS = 2000;

/** A spreadsheet parts pasted cells at tabs. */
async function withTabs(csv: Blob): Promise<Blob> {
  const text = (await csv.text()).replace(/(?:"[^"]*")+|,|[^,"\r\n]+/g, (part) => {
    if (part === ',') return '\t';
    return part.includes('\t') && !part.startsWith('"') ? `"${part}"` : part;
  });
  return new Blob([text], { type: 'text/plain' });
}

export function copyButton(label: string, makeCsv: () => Promise<Blob>, live: Live): HTMLElement {
  const made = resultButton(label, 'Nothing was copied.', live, async () => {
    // The clipboard must be asked during the click, so it gets a promise.
    const text = live.fresh().then(makeCsv).then(withTabs);
    await Promise.all([text, navigator.clipboard.write([new ClipboardItem({ 'text/plain': text })])]);
    made.classList.add('done');
    setTimeout(() => made.classList.remove('done'), COPIED_MS);
  });
  // Browsers offer the clipboard only over HTTPS and on localhost.
  made.hidden = !isSecureContext;
  return made;
}
