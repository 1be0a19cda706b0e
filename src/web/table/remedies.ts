/** What the server says of pasted rows, with a button for each remedy that the page can apply. */
import type { Reading } from '../api.js';
import { button, type Child, element } from '../dom.js';
import type { Problem } from '../model.js';
import { errorNotice, notice } from '../notices.js';
import { grouped, problemInWords } from '../words.js';
import { linesOf, type Source, withoutRowAt } from './source.js';

export interface Editor {
  choose(reading: Reading): void;
  edit(change: (text: string) => string): void;
}

/** By option and value. */
const CHOICES: Record<string, Record<string, string>> = {
  badCells: { missing: 'Read bad cells as empty' },
  header: { true: 'The first line is a header', false: 'The first line is a row' },
  decimal: { '.': 'Decimals follow a point', ',': 'Decimals follow a comma' },
  dateOrder: {
    dmy: 'Dates start with the day',
    mdy: 'Dates start with the month',
    ymd: 'Dates start with the year',
  },
  delimiter: { spaces: 'Spaces part the cells', ',': 'Commas part the cells', ';': 'Each line is one cell' },
};

const MOST_LINE_CHARACTERS = 200;

export const choiceInWords = (option: string, value: string): string | undefined =>
  option === 'id' ? `“${value}” names the rows` : CHOICES[option]?.[value];

/** The page keeps one value for each option, so a second identifier would only replace the first. */
function choiceButtons({ remedies = [] }: Problem, { reading }: Source, editor: Editor): Child[] {
  return remedies.map(({ option, value, and }) => {
    // Half of a remedy would only bring another error.
    if (and !== undefined) return false;
    const words = choiceInWords(option, `${value}`);
    const isChosen = option === 'id' ? 'id' in reading : reading[option] === `${value}`;
    return words !== undefined && !isChosen && button(words, () => editor.choose({ [option]: `${value}` }));
  });
}

/** The line is shown, since the box has no numbers and may not even hold it. */
function lineControls({ line }: Problem, { head }: Source, editor: Editor): Child[] {
  // A first line that does not fit is the header, or is like all the rows below it.
  if (line === undefined || line === 1) return [];
  const text = linesOf(head)[line - 1];
  return [
    text !== undefined && element('code', {}, text.slice(0, MOST_LINE_CHARACTERS).trimEnd()),
    // The second click of a double click would land on the button for the next line.
    button(`Remove line ${grouped(line)}`, ({ detail }) => {
      if (detail < 2) editor.edit((whole) => withoutRowAt(whole, line));
    }),
  ];
}

export const refusalNotice = (problem: Problem, source: Source, editor: Editor): HTMLElement =>
  errorNotice(
    problemInWords(problem),
    ...lineControls(problem, source, editor),
    ...choiceButtons(problem, source, editor),
  );

export const warningNotice = (problem: Problem, source: Source, editor: Editor): HTMLElement =>
  notice(
    problemInWords(problem),
    ...(problem.code === 'TOTAL_ROW' ? lineControls(problem, source, editor) : []),
    ...choiceButtons(problem, source, editor),
  );
