/** What the server makes of pasted rows. */
import { type Client, Csv, type Encoded, type Read, Refusal } from '../api.js';
import type { Choice } from '../controls.js';
import type { Cell, Model, Problem, Rule, Scores } from '../model.js';
import { counted } from '../words.js';
import { linesOf, type Source } from './source.js';

/** What was filled in for the empty cells of a row, by column. */
export type Guesses = Map<number, Cell>;

export interface Batch extends Omit<Encoded, 'warnings'> {
  /** As the server read them. */
  rows: Cell[][];
  warnings: Problem[];
  /** Undefined where the model cannot score. */
  scores: Scores | undefined;
  guesses: Guesses[];
  /** Whether there are more rows than these. */
  isCut: boolean;
}

export interface DecodedRow {
  /** Counted from 0. */
  row: number;
  cells: Cell[];
  /** For each cell, what was read where that differs. */
  was: (Cell | undefined)[];
  /** A rotated model has none. */
  rule: Rule | undefined;
}

const MOST_ROWS = 10_000;
const MOST_CODE_BYTES = 2 ** 25;

async function scoresOf(client: Client, csv: Csv) {
  if (client.model.training.library !== undefined) return undefined;
  return client.ask<Scores>('score', csv).catch((error) => {
    if (error instanceof Refusal && error.problem.code === 'NO_FEATURE') return undefined;
    throw error;
  });
}

/** The rows go as they were read, since the server answers a file under the file's own names. */
async function guessesOf(client: Client, { rows, records }: Read): Promise<Guesses[]> {
  const isWorthAsking = client.model.fills && rows.some((cells) => cells.includes(null));
  const filled = isWorthAsking ? await client.fill<Cell>({ rows: records }) : rows;
  return filled.map(
    (cells, row) =>
      new Map([...cells.entries()].filter(([c, cell]) => cell !== null && rows[row]![c] === null)),
  );
}

/** What the server does without a warning. */
function* remarksOn({ schema }: Model, { layout }: Read): Generator<Problem> {
  if (layout?.titleLines)
    yield { code: 'TITLES', reason: `Passed over ${counted(layout.titleLines, 'line')} above the table.` };
  if (!layout?.header && schema.kind === 'table' && schema.origin.hasHeader) {
    const reason =
      'These rows have no header, so their cells are taken in the order of the training file. For another order, add a line of names.';
    yield { code: 'NO_HEADER', reason };
  }
}

/** Has the server read as many lines as the page can show. */
async function readOpening(source: Source, client: Client) {
  const most = 1 + Math.min(MOST_ROWS, Math.floor(MOST_CODE_BYTES / client.model.codeBytes));
  const lines = linesOf(source.head);
  // The last line of a source that is cut may be only part of one.
  const count = Math.min(most, source.isCut ? Math.max(lines.length - 1, 1) : lines.length);
  const isCut = source.isCut || count < lines.length;
  const readLines = async (end: number) => {
    const csv = new Csv(new Blob([lines.slice(0, end).join('')]), source.reading);
    return { csv, read: await client.read(csv), isCut };
  };
  return readLines(count).catch((error) => {
    // The cut may fall inside a quoted cell. The server then names the line where that row starts.
    const { code, line = 0 } = error instanceof Refusal ? error.problem : {};
    if (isCut && code === 'BAD_FORMAT' && line > count / 2) return readLines(line - 1);
    throw error;
  });
}

export async function readBatch(source: Source, client: Client): Promise<Batch> {
  const { csv, read, isCut } = await readOpening(source, client);
  const { rows } = read;
  if (rows.length === 0)
    throw new Refusal({ code: 'NO_ROWS', reason: 'There are no rows below the header.' });
  const asked = [client.encode(csv), scoresOf(client, csv), guessesOf(client, read)] as const;
  const [encoded, scores, guesses] = await Promise.all(asked);
  const cut = `The page looks at the first ${counted(rows.length, 'row')}. The downloads have them all.`;
  const warnings = [
    ...remarksOn(client.model, read),
    ...read.warnings,
    // Scoring tells of the same cells again, in other words.
    ...(scores?.warnings ?? []).filter(({ code }) => !read.warnings.some((said) => said.code === code)),
    ...(isCut ? [{ code: 'CUT', reason: cut }] : []),
    // That a hole comes back as missing would contradict the guess that is shown for it.
  ].filter(({ code }) => code !== 'NEW_MISSING' || !client.model.fills);
  return { ...encoded, rows, warnings, scores, guesses, isCut };
}

/** Taking the first line the other way may only bring another error about it, so the page tries that first. */
export async function withTriedRemedies(problem: Problem, source: Source, client: Client): Promise<Problem> {
  const { remedies = [] } = problem;
  const header = remedies.find(({ option, and }) => option === 'header' && !and);
  if (header === undefined) return problem;
  const reading = { ...source.reading, header: `${header.value}` };
  const failure = await readOpening({ ...source, reading }, client).catch((error) => error);
  const isInVain = failure instanceof Refusal && (failure.problem.line ?? 1) === 1;
  return { ...problem, remedies: remedies.filter((remedy) => remedy !== header || !isInVain) };
}

/** A model of float32 holds the nearest one. */
const asStored = ({ schema }: Model, cell: Cell): Cell =>
  schema.kind === 'matrix' && schema.dtype === 'float32' && cell !== null ? Math.fround(Number(cell)) : cell;

export async function decodeRows(client: Client, batch: Batch, rows: number[], choice: Choice) {
  const { model } = client;
  const codes = rows.map((row) => choice.damage(batch.codeOf(row)));
  const [decoded, explained] = await Promise.all([
    client.decode<Cell>(codes, choice.value),
    model.rotated
      ? undefined
      : client.ask<{ rules: Rule[] }>('rules', { codes, fingerprint: model.fingerprint }),
  ]);
  return rows.map((row, i): DecodedRow => {
    const cells = decoded[i]!;
    // The table shows a hole's guess, in place of what its code decodes to.
    const was = batch.rows[row]!.map((read, c) =>
      batch.guesses[row]!.has(c) || [read, asStored(model, read)].includes(cells[c]!) ? undefined : read,
    );
    return { row, cells, was, rule: explained?.rules[i] };
  });
}
