/** The box that takes rows: typed, pasted, dropped or made up. */
import { button, element, group, hint } from '../dom.js';
import { fileChooser, takeDrops } from '../files.js';
import type { Model } from '../model.js';
import { seededRandom } from '../random.js';
import { sampleRows } from './sample.js';

export interface Source {
  whole: Blob;
  /** As much of it as the page looks at. */
  head: string;
  isCut: boolean;
}

const HEAD_SIZE = 2 ** 21;
/** Laying out more text than this stalls a browser. */
const BOX_CHARACTERS = 20_000;
const TYPING_MS = 300;

const sourceOfText = (text: string): Source => ({
  whole: new Blob([text]),
  head: text.slice(0, HEAD_SIZE),
  isCut: text.length > HEAD_SIZE,
});

async function sourceOfFile(file: File): Promise<Source> {
  const bytes = new Uint8Array(await file.slice(0, HEAD_SIZE).arrayBuffer());
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8';
  try {
    const head = new TextDecoder(encoding, { fatal: true }).decode(bytes, { stream: true });
    return { whole: file, head, isCut: file.size > HEAD_SIZE };
  } catch {
    throw new Error(`“${file.name}” is not text that the page can read. Save it as CSV in UTF-8.`);
  }
}

export function rowsInput(model: Model, take: (source: Source) => void, fail: (error: unknown) => void) {
  const random = seededRandom(3);
  const box = element('textarea', { rows: 6, wrap: 'off', spellcheck: false, ariaLabel: 'Rows as CSV' });
  const remark = hint();
  let typing: number | undefined;

  function show(source: Source, origin = ''): void {
    clearTimeout(typing);
    box.readOnly = source.head.length > BOX_CHARACTERS;
    box.value = source.head.slice(0, BOX_CHARACTERS);
    remark.textContent = box.readOnly
      ? 'This is too long to edit here, so the box shows its start. Paste again or clear it to change it.'
      : `${origin}Edit them, paste from a spreadsheet, or drop in a CSV file.`;
    take(source);
  }

  box.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(() => take(sourceOfText(box.value)), TYPING_MS);
  };
  box.onpaste = (event) => {
    const text = event.clipboardData?.getData('text/plain') ?? '';
    if (text.length <= BOX_CHARACTERS && !box.readOnly) return;
    event.preventDefault();
    const [before, after] = box.readOnly
      ? ['', '']
      : [box.value.slice(0, box.selectionStart), box.value.slice(box.selectionEnd)];
    show(sourceOfText(before + text + after));
  };
  const open = (file: File) => sourceOfFile(file).then(show, fail);
  const sample = () => show(sourceOfText(sampleRows(model, random)), 'These rows are made up. ');
  const clear = (): void => {
    show(sourceOfText(''));
    remark.textContent = 'Paste rows from a spreadsheet, or drop in a CSV file.';
    box.focus();
  };
  takeDrops(open);

  const actions = group(
    'bar actions',
    button('Another sample', sample, 'primary'),
    fileChooser('Choose a file', '.csv,.tsv,.txt,text/*', open),
    button('Clear', clear),
  );
  return { elements: [actions, box, remark], sample };
}
