/** What the server makes of pasted rows. */
import { ask, decode, type Encoded, encode, Refusal } from '../api.js';
import type { Choice } from '../controls.js';
import { type Cell, columnsOf, type Model, type Rule, type Scores, type Warning } from '../model.js';
import type { DecodedRow } from './decoded-table.js';
import { cellsByRow, layoutOf, linesOf } from './pasted.js';
import type { Source } from './rows-input.js';
import { isSameCell } from './same-cell.js';

export interface Batch extends Encoded {
  /** Whether the source has rows beyond these. */
  isCut: boolean;
  pasted: ((row: number) => string[]) | undefined;
  /** Or the reason that there are none. */
  scores: Scores | string;
}

const MOST_LINES = 10_000;
const MOST_CODE_BYTES = 2 ** 25;
const NO_SCORES =
  'This model cannot score rows. One that was trained by eforest can, but an imported one cannot.';

async function scoresOf(model: Model, rows: Blob): Promise<(Scores & { warnings: Warning[] }) | string> {
  if (model.training.library !== undefined) return NO_SCORES;
  return ask<Scores>(model, 'score', rows).catch((error: Error) =>
    error instanceof Refusal && error.code === 'NO_FEATURE' ? NO_SCORES : error.message,
  );
}

export async function readBatch(model: Model, source: Source): Promise<Batch> {
  const { head } = source;
  const layout = layoutOf(model, head);
  const most = Math.min(MOST_LINES, Math.floor(MOST_CODE_BYTES / model.codeBytes)) + (layout?.above ?? 0);
  const lines = linesOf(head, layout?.delimiter ?? ',', most + 1);
  const isCut = (source.isCut || lines.length > most) && lines.length > 1;
  // The last line is one too many, or may be only part of one.
  if (isCut) lines.pop();
  const rows = new Blob([isCut ? head.slice(0, lines.at(-1)!.end) : head]);
  const encoded = await encode(model, rows);
  const scores = await scoresOf(model, rows);
  return {
    ...encoded,
    warnings: [...encoded.warnings, ...(typeof scores === 'string' ? [] : scores.warnings)],
    isCut,
    pasted: cellsByRow(lines, layout, encoded.count),
    scores,
  };
}

export async function decodeRows(
  model: Model,
  batch: Batch,
  rows: number[],
  choice: Choice,
): Promise<DecodedRow[]> {
  const { schema, fingerprint } = model;
  const codes = rows.map((row) => choice.damage(batch.codeOf(row)));
  const [decoded, { rules }] = await Promise.all([
    decode<Cell>(model, codes, choice.value),
    ask<{ rules: Rule[] }>(model, 'rules', { codes, fingerprint }),
  ]);
  const columns = columnsOf(model);
  const missing = schema.kind === 'table' ? schema.origin.missing : [];
  return rows.map((row, i) => {
    const cells = decoded[i]!;
    const was = (batch.pasted?.(row) ?? []).map((text, c) =>
      isSameCell(columns[c]!, text, cells[c] ?? null, missing) ? undefined : text,
    );
    return { row, cells, was, rule: rules[i]! };
  });
}
