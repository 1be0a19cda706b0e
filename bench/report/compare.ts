/** Sets a report's figures against those of an earlier one, or of another machine. */
import { EforestError } from '../../src/index.js';
import type { Cell, Report, Section, Table } from './report.js';
import { machineText, withUnit } from './tables.js';

export function checkComparable(other: Report, report: Report): void {
  if (other.suite === report.suite && other.workload.id === report.workload.id) return;
  const work = ({ suite, workload }: Report): string =>
    `${suite} on ${workload.description} (${workload.id})`;
  throw new EforestError(
    'BAD_OPTION',
    `The report to compare with measured ${work(other)}, but this run measures ${work(report)}.`,
  );
}

const tablesOf = ({ sections }: Report): Map<string, Table> =>
  new Map(
    sections.flatMap(({ title, tables }) => tables.map((table) => [`${title}: ${table.title}`, table])),
  );

function nameOf(row: readonly Cell[], { columns }: Table): string {
  const firstFigure = row.findIndex((cell) => typeof cell !== 'string');
  return row
    .slice(0, Math.max(firstFigure, 0))
    .map((cell, place) => (/^[\d,]+$/.test(`${cell}`) ? `${columns[place]?.title} ${cell}` : cell))
    .join(', ');
}

function compareTables(other: Table, table: Table): Cell[][] {
  const otherRows = new Map(other.rows.map((row) => [nameOf(row, other), row]));
  return table.rows.flatMap((row) =>
    table.columns.flatMap(({ title, unit, compared }, place) => {
      const name = nameOf(row, table);
      const here = row[place];
      const there = otherRows.get(name)?.[other.columns.findIndex((column) => column.title === title)];
      if (!compared || typeof here !== 'object' || typeof there !== 'object') return [];
      const figures = [there, here].map(({ value }) => withUnit(value, unit));
      return [[name, title, ...figures, { value: here.value / there.value }]];
    }),
  );
}

export function compareReports(other: Report, report: Report): Section {
  const otherTables = tablesOf(other);
  const columns = [
    ...['row', 'figure', 'there', 'here'].map((title) => ({ title })),
    { title: 'here over there', unit: '×' },
  ];
  const tables = [...tablesOf(report)].flatMap(([title, table]) => {
    const otherTable = otherTables.get(title);
    const rows = otherTable ? compareTables(otherTable, table) : [];
    return rows.length > 0 ? [{ title, columns, rows }] : [];
  });
  const { machine, date } = other;
  const note =
    `"There" is ${machineText(machine)}, with workers: ${machine.workers}, instruction set ${machine.isa} ` +
    `and eforest ${machine.versions.eforest}, at ${date}. Figures that only one report has are left out.`;
  return { title: 'Against the other report', notes: [note], tables };
}
