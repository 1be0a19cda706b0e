/** A report for the terminal. */
import { tabulate } from '../../src/terminal/output.js';
import type { Cell, Section, Table } from './report.js';
import { type Fact, spreadText, withUnit } from './tables.js';

const cellText = (cell: Cell, unit?: string): string =>
  typeof cell === 'string' ? cell : `${withUnit(cell.value, unit)} ${spreadText(cell)}`.trim();

const wrapped = (text: string): string => text.replace(/(.{1,100})(?: |$)/g, '$1\n').trimEnd();

export const factsText = (facts: readonly Fact[]): string => tabulate(facts);

export function tableText({ title, columns, rows }: Table): string {
  const cells = rows.map((row) => row.map((cell, place) => cellText(cell, columns[place]?.unit)));
  return `${title}\n${tabulate([columns.map((column) => column.title), ...cells]).replace(/^/gm, '  ')}`;
}

export function sectionText({ title, skipped, cautions = [], notes, tables }: Section): string {
  if (skipped !== undefined) return `== ${title}: skipped. ${skipped}`;
  return [`== ${title}`, ...tables.map(tableText), ...[...cautions, ...notes].map(wrapped)].join('\n\n');
}
