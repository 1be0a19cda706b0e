/** A report as one HTML file that loads nothing. */
import { plotHtml } from './plots.js';
import type { Cell, Grid, Report, Section, Table } from './report.js';
import { factsOf, spreadText, targetsTable, withUnit } from './tables.js';

const STYLE = `
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2420; max-width: 1040px; margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: .6rem }
section { border-top: 1px solid #cfd6d2; margin-top: 2rem }
p { max-width: 80ch; color: #47524c }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0 1.5rem }
dt, small { color: #5f6b65 }
dd { margin: 0; overflow-wrap: anywhere }
.table { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
caption, figure h2 { font-size: 1rem; font-weight: 600; text-align: left; margin: 0 0 .3rem; white-space: nowrap }
th, td { text-align: left; padding: .2rem 1.4rem .2rem 0; border-bottom: 1px solid #e6ebe8 }
th { font-size: .85rem; color: #5f6b65; vertical-align: bottom }
.figure, td:nth-child(n + 3) { white-space: nowrap }
.plots { display: flex; flex-wrap: wrap; gap: 1rem 2rem }
figure { margin: .5rem 0; max-width: 100% }
.plots figure { width: min-content; min-width: min(500px, 100%); align-self: end }
.grid { display: grid; grid-template-columns: minmax(8rem, 19rem) minmax(0, 660px); gap: 2px 1rem; align-items: center }
.grid small { display: block }
.grid img { width: 100%; image-rendering: pixelated }
.missed, .skipped { color: #b3261e; font-weight: 600 }
.caution { color: #8a5300 }
.reached { color: #1b6e3c; white-space: nowrap }`;

const VERDICT_CLASSES = new Map([
  ['missed', 'missed'],
  ['reached', 'reached'],
  ['aim reached', 'reached'],
]);

const escaped = (text: string): string => text.replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);

/** An element that holds text. All text enters the page through here. */
const element = (tag: string, text: string, className?: string): string =>
  `<${tag}${className ? ` class="${className}"` : ''}>${escaped(text)}</${tag}>`;

function cellHtml(cell: Cell, unit?: string): string {
  if (typeof cell === 'string') return element('td', cell, VERDICT_CLASSES.get(cell));
  const value = element('span', withUnit(cell.value, unit));
  return `<td class="figure">${value} ${element('small', spreadText(cell))}</td>`;
}

function tableHtml({ title, columns, rows }: Table): string {
  const head = columns.map((column) => element('th', column.title));
  const body = rows.map((row) => row.map((cell, place) => cellHtml(cell, columns[place]?.unit)));
  const lines = [head, ...body].map((cells) => `<tr>${cells.join('')}</tr>`);
  return `<div class="table"><table>${element('caption', title)}${lines.join('\n')}</table></div>`;
}

function gridHtml({ title, strips }: Grid): string {
  const rows = strips.map(
    ({ label, remark, png }) =>
      `<div>${element('span', label)}${element('small', remark)}</div>` +
      `<img alt="${escaped(label)}" src="data:image/png;base64,${escaped(png)}">`,
  );
  return `<figure>${element('h2', title)}<div class="grid">${rows.join('\n')}</div></figure>`;
}

function sectionHtml({
  title,
  skipped,
  cautions = [],
  notes,
  tables,
  plots = [],
  grids = [],
}: Section): string {
  const parts = [
    element('h2', title),
    skipped === undefined ? '' : element('p', `Skipped. ${skipped}`, 'skipped'),
    ...cautions.map((caution) => element('p', caution, 'caution')),
    ...notes.map((note) => element('p', note)),
    `<div class="plots">${plots.map(plotHtml).join('\n')}</div>`,
    ...tables.map(tableHtml),
    ...grids.map(gridHtml),
  ];
  return `<section>${parts.join('\n')}</section>`;
}

export function reportHtml(report: Report): string {
  const title = `eforest benchmark: ${report.suite}`;
  const facts = factsOf(report).map(([name, value]) => element('dt', name) + element('dd', value));
  const targets = targetsTable(report);
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
${element('title', title)}
<style>${STYLE}</style>
${element('h1', title)}
<dl>${facts.join('\n')}</dl>
${targets.rows.length > 0 ? tableHtml(targets) : ''}
${report.sections.map(sectionHtml).join('\n')}
</html>
`;
}
