/** The box that takes rows: typed, pasted, dropped or made up. */
import type { Reading } from '../api.js';
import { button, element, group, hint, setChildren } from '../dom.js';
import { fileChooser } from '../files.js';
import type { Model } from '../model.js';
import { seededRandom } from '../random.js';
import { TabStore } from '../tab-store.js';
import { choiceInWords, type Editor } from './remedies.js';
import { sampleRows } from './sample.js';
import { type Source, sourceOfFile, sourceOfText, textOf } from './source.js';

/** Laying out more text than this stalls a browser. */
const BOX_CHARACTERS = 100_000;
const TYPING_MS = 300;

export function rowsInput(model: Model, take: (source: Source) => void, fail: (error: unknown) => void) {
  const random = seededRandom(3);
  const store = new TabStore<{ text: string; reading: Reading }>(model, 'rows');
  const box = element('textarea', { rows: 6, wrap: 'off', spellcheck: false, ariaLabel: 'Rows as CSV' });
  const [remark, choices] = [hint(), group('bar')];
  /** The user's own rows that something has replaced, the latest last. */
  const replaced: Source[] = [];
  let source = sourceOfText('');
  let isSample = false;
  /** A sample takes a while. It is dropped if the user gives rows meanwhile, or starts to work on theirs. */
  let wantsSample = false;
  let typing: number | undefined;

  function remarkOn({ head }: Source): string {
    if (isSample)
      return 'These rows are made up. Paste your own over them, edit them, or drop in a CSV file.';
    if (box.readOnly)
      return 'This is too long to edit here, so the box shows its start. A paste replaces it.';
    if (head === '') return 'Paste rows from a spreadsheet, or drop in a CSV file.';
    return 'Edit them, paste from a spreadsheet, or drop in a CSV file.';
  }

  function undoButton([name, value]: [string, string]): HTMLElement {
    const { [name]: _, ...reading } = source.reading;
    const undo = button(`${choiceInWords(name, value)} ×`, () => accept({ ...source, reading }), 'chip');
    return Object.assign(undo, { title: 'Undo this choice' });
  }

  function accept(given: Source): void {
    source = given;
    wantsSample = false;
    const { head, reading, isCut } = source;
    const isKept = store.write(isSample || isCut ? undefined : { text: head, reading }) && !isCut;
    setChildren(
      remark,
      remarkOn(source),
      model.fills && head !== '' && !box.readOnly && ' Empty a cell to see it filled in.',
      !isKept && !isSample && ' A reload would lose these rows.',
    );
    setChildren(choices, ...Object.entries(reading).map(undoButton));
    take(source);
  }

  function put(given: Source, isMadeUp = false): void {
    isSample = isMadeUp;
    undo.ariaDisabled = `${replaced.length === 0}`;
    box.readOnly = given.head.length > BOX_CHARACTERS;
    box.value = given.head.slice(0, BOX_CHARACTERS);
    accept(given);
  }

  function acceptTyping(): void {
    if (typing === undefined) return;
    clearTimeout(typing);
    typing = undefined;
    accept(sourceOfText(box.value, source.reading));
  }

  function show(given: Source, isMadeUp = false): void {
    acceptTyping();
    if (!isSample && source.head !== '') replaced.push(source);
    put(given, isMadeUp);
  }

  const undo = button('Undo', () => replaced.length > 0 && put(replaced.pop()!));
  undo.ariaDisabled = 'true';
  box.onfocus = () => {
    wantsSample &&= box.value === '';
  };
  box.onblur = acceptTyping;
  box.oninput = () => {
    clearTimeout(typing);
    isSample = false;
    typing = setTimeout(acceptTyping, TYPING_MS);
  };
  box.onpaste = (event) => {
    const text = event.clipboardData?.getData('text/plain') ?? '';
    const { selectionStart: start, selectionEnd: end, value } = box;
    // One cell over a selection is an edit, even of the sample.
    const isEdit = start < end && !/[\t\n]/.test(text.trim());
    const replacesAll = box.readOnly || (isSample && !isEdit) || (start === 0 && end === value.length);
    if (text === '' || (!replacesAll && text.length <= BOX_CHARACTERS)) return;
    event.preventDefault();
    show(
      replacesAll
        ? sourceOfText(text)
        : sourceOfText(value.slice(0, start) + text + value.slice(end), source.reading),
    );
  };
  const open = (file: File) => sourceOfFile(file).then(show, fail);
  const sample = async (): Promise<void> => {
    acceptTyping();
    wantsSample = true;
    const text = await sampleRows(model, random);
    if (wantsSample && typing === undefined) show(sourceOfText(text), true);
  };
  const clear = (): void => {
    show(sourceOfText(''));
    box.focus();
  };

  /** With what was there before a reload, or else with a sample. */
  function start(): void {
    const kept = store.read();
    if (kept === undefined) sample();
    else show(sourceOfText(kept.text, kept.reading));
  }

  const editor: Editor = {
    choose: (reading) => accept({ ...source, reading: { ...source.reading, ...reading } }),
    edit: (change) => textOf(source).then((text) => show(sourceOfText(change(text), source.reading)), fail),
  };
  const actions = group(
    'bar actions',
    button('Another sample', sample, 'primary'),
    fileChooser('Choose a file', '.csv,.tsv,.txt,text/*', open),
    button('Clear', clear),
    undo,
  );
  return { elements: [actions, box, remark, choices], start, open, editor };
}
