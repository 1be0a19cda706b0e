/** What the server says of pasted rows, with the controls that settle it in the place of flags. */
import type { Reading } from '../api.js';
import { button, type Child, element } from '../dom.js';
import type { Model, Warning } from '../model.js';
import { errorNotice, notice } from '../notices.js';
import { grouped } from '../words.js';
import { columnNamer } from './column-namer.js';
import { inPageWords, lineIn, quotedIn } from './messages.js';
import { layoutOf } from './pasted.js';
import type { Source } from './source.js';

export interface Editor {
  choose(reading: Reading): void;
  edit(change: (text: string) => string): void;
}

/** Each is offered where a message matches it. */
const CHOICES: { asks: RegExp; name: string; value: string; words: string }[] = [
  { asks: /give --bad-cells/, name: 'badCells', value: 'missing', words: 'Read bad cells as empty' },
  { asks: /Give --header or/, name: 'header', value: 'true', words: 'The first line is a header' },
  { asks: /--no-header/, name: 'header', value: 'false', words: 'The first line is a row' },
  { asks: /--decimal/, name: 'decimal', value: '.', words: 'Decimals follow a point' },
  { asks: /--decimal/, name: 'decimal', value: ',', words: 'Decimals follow a comma' },
  { asks: /--date-order (dmy|if)/, name: 'dateOrder', value: 'dmy', words: 'Dates start with the day' },
  { asks: /--date-order (mdy|if)/, name: 'dateOrder', value: 'mdy', words: 'Dates start with the month' },
  { asks: /--date-order ymd/, name: 'dateOrder', value: 'ymd', words: 'Dates start with the year' },
  { asks: /--delimiter spaces/, name: 'delimiter', value: 'spaces', words: 'Spaces part the cells' },
  { asks: /delimiter of the two/, name: 'delimiter', value: ',', words: 'Commas part the cells' },
  { asks: /--delimiter ";"/, name: 'delimiter', value: ';', words: 'Each line is one cell' },
];

const MOST_LINE_CHARACTERS = 200;
const MOST_IDS_OFFERED = 3;

export const choiceInWords = (name: string, value: string): string =>
  CHOICES.find((choice) => choice.name === name && choice.value === value)?.words ??
  `“${value}” names the rows`;

const choiceButton = (editor: Editor, name: string, value: string) =>
  button(choiceInWords(name, value), () => editor.choose({ [name]: value }));

const choicesFor = (message: string, { reading }: Source, editor: Editor): HTMLElement[] =>
  CHOICES.filter(({ asks, name, value }) => asks.test(message) && reading[name] !== value).map(
    ({ name, value }) => choiceButton(editor, name, value),
  );

const physicalLines = (text: string): string[] => text.split(/(?<=\n|\r(?!\n))/);

/** The line is shown, since the box has no numbers and may not even hold it. */
function lineControls(line: number | undefined, { head }: Source, editor: Editor): Child[] {
  if (line === undefined) return [];
  const text = physicalLines(head)[line - 1];
  return [
    text !== undefined && element('code', {}, text.slice(0, MOST_LINE_CHARACTERS).trimEnd()),
    button(`Remove line ${grouped(line)}`, () =>
      editor.edit((whole) =>
        physicalLines(whole)
          .toSpliced(line - 1, 1)
          .join(''),
      ),
    ),
  ];
}

export function refusalNotice(message: string, model: Model, source: Source, editor: Editor): HTMLElement {
  const hasOtherHeader = message.startsWith('The table lacks');
  const needsNames = hasOtherHeader || layoutOf(model, source.head, source.reading)?.hasHeader !== true;
  return errorNotice(
    inPageWords(message),
    ...lineControls(lineIn(message), source, editor),
    ...choicesFor(message, source, editor),
    needsNames && columnNamer(model, source.head, hasOtherHeader, editor.edit),
  );
}

export function warningNotice({ code, message }: Warning, model: Model, source: Source, editor: Editor) {
  const names = code === 'EXTRA_COLUMNS' && !source.reading.id ? quotedIn(message) : [];
  return notice(
    inPageWords(message),
    ...lineControls(code === 'TOTAL_ROW' ? lineIn(message) : undefined, source, editor),
    ...choicesFor(message, source, editor),
    ...names.slice(0, MOST_IDS_OFFERED).map((name) => choiceButton(editor, 'id', name)),
    code === 'NO_HEADER' && columnNamer(model, source.head, false, editor.edit),
  );
}
