/** What the server makes of pasted rows. */
import { type Client, Csv, type Encoded, Refusal } from '../api.js';
import type { Choice } from '../controls.js';
import { type Cell, columnsOf, type Model, type Rule, type Scores, type Warning } from '../model.js';
import { counted } from '../words.js';
import { cellsByRow, type Layout, layoutOf, linesOf } from './pasted.js';
import { isSameCell } from './same-cell.js';
import type { Source } from './source.js';

/** An empty cell, and what was filled in for it. */
export interface Hole {
  row: number;
  column: number;
  value: Cell;
}

export interface Batch extends Encoded {
  pasted: ((row: number) => string[]) | undefined;
  /** Undefined where the model cannot score. */
  scores: Scores | undefined;
  holes: Hole[];
}

export interface DecodedRow {
  /** Counted from 0. */
  row: number;
  cells: Cell[];
  /** For each cell, the pasted text where that differs. */
  was: (string | undefined)[];
  /** A rotated model has none. */
  rule: Rule | undefined;
}

const MOST_LINES = 10_000;
const MOST_CODE_BYTES = 2 ** 25;

const markersOf = ({ schema }: Model) => (schema.kind === 'table' ? schema.origin.missing : []);

async function scoresOf(client: Client, rows: Csv) {
  if (client.model.training.library !== undefined) return undefined;
  return client.ask<Scores>('score', rows).catch((error) => {
    if (error instanceof Refusal && error.code === 'NO_FEATURE') return undefined;
    throw error;
  });
}

async function holesOf(client: Client, rows: Csv, count: number, pasted: Batch['pasted']): Promise<Hole[]> {
  const { model } = client;
  if (!model.fills || pasted === undefined) return [];
  const [columns, markers] = [columnsOf(model), markersOf(model)];
  const empty = Array.from({ length: count }, (_, row) =>
    pasted(row).flatMap((text, column) =>
      isSameCell(columns[column]!, text, null, markers) ? [{ row, column }] : [],
    ),
  ).flat();
  const filled = empty.length > 0 ? await client.fill<Cell>(rows) : [];
  return empty
    .map((place) => ({ ...place, value: filled[place.row]![place.column] ?? null }))
    .filter(({ row, column, value }) => value !== null && value !== pasted(row)[column]);
}

/** What the server does without a word. */
function* remarksOn({ schema }: Model, { titles, hasHeader }: Layout): Generator<Warning> {
  if (titles > 0)
    yield { code: 'TITLES', message: `Passed over ${counted(titles, 'line')} above the table.` };
  if (!hasHeader && schema.kind === 'table' && schema.origin.hasHeader) {
    const message = 'These rows have no header, so their cells are taken in the order of the training file.';
    yield { code: 'NO_HEADER', message };
  }
}

export async function readBatch(source: Source, client: Client): Promise<Batch> {
  const { head, reading } = source;
  const { model } = client;
  const layout = layoutOf(model, head, reading);
  const above = layout ? layout.titles + Number(layout.hasHeader) : 0;
  const most = Math.min(MOST_LINES, Math.floor(MOST_CODE_BYTES / model.codeBytes)) + above;
  const lines = linesOf(head, layout?.delimiter ?? ',', most + 1);
  const isCut = (source.isCut || lines.length > most) && lines.length > 1;
  // The last line is one too many, or may be only part of one.
  if (isCut) lines.pop();
  const rows = new Csv(new Blob([isCut ? head.slice(0, lines.at(-1)!.end) : head]), reading);
  const encoded = await client.encode(rows);
  const { count } = encoded;
  if (count === 0) throw new Refusal('NO_ROWS', 'There are no rows below the header.');
  const pasted = cellsByRow(model, lines, layout, count);
  const [scores, holes] = await Promise.all([scoresOf(client, rows), holesOf(client, rows, count, pasted)]);
  const cut = `The page looks at the first ${counted(count, 'row')}. The downloads have them all.`;
  const warnings = [
    ...(layout && pasted ? remarksOn(model, layout) : []),
    ...encoded.warnings,
    // Scoring tells of the same cells again, in other words.
    ...(scores?.warnings ?? []).filter(({ code }) => !encoded.warnings.some((said) => said.code === code)),
    ...(isCut ? [{ code: 'CUT', message: cut }] : []),
  ];
  return { ...encoded, warnings, pasted, scores, holes };
}

export async function decodeRows(
  client: Client,
  batch: Batch,
  rows: number[],
  choice: Choice,
): Promise<DecodedRow[]> {
  const { model } = client;
  const codes = rows.map((row) => choice.damage(batch.codeOf(row)));
  const [decoded, explained] = await Promise.all([
    client.decode<Cell>(codes, choice.value),
    model.rotated
      ? undefined
      : client.ask<{ rules: Rule[] }>('rules', { codes, fingerprint: model.fingerprint }),
  ]);
  const columns = columnsOf(model);
  return rows.map((row, i) => {
    const cells = decoded[i]!;
    const was = (batch.pasted?.(row) ?? []).map((text, c) =>
      isSameCell(columns[c]!, text, cells[c] ?? null, markersOf(model)) ? undefined : text,
    );
    return { row, cells, was, rule: explained?.rules[i] };
  });
}
