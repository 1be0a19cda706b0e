import { expect, test } from 'vitest';
import { cellsByRow, layoutOf, linesOf } from '#src/web/table/pasted.js';
import { isSameCell } from '#src/web/table/same-cell.js';

const columns = [{ name: 'a' }, { name: 'b' }];
const model = { schema: { kind: 'table', columns, origin: { names: ['id', 'a', 'b'], hasHeader: true } } };

function firstRow(text, count) {
  const layout = layoutOf(model, text);
  return cellsByRow(model, linesOf(text, layout?.delimiter ?? ',', 100), layout, count)?.(0);
}

test.each([
  ['a,b\r\n1,"x ""y"",\nz"\r\n', 1, ['1', 'x "y",\nz']],
  ["Title\n\n B ;A\n'=x;1,5\n;\ny;2", 2, ['1,5', '=x']],
  ['7\t1\t\n', 1, ['1', '']],
  ['a|b\n"open|2', 1, ['"open', '2']],
  ['a,b\n1,2\n3,4\n', 1, undefined],
  ['x,y\n1,2\n', 1, undefined],
  ['Title\n1,2\n', 1, ['1', '2']],
  ['1,2,3,4\n', 1, undefined],
])('the cells of %j are found, or none are', (text, count, cells) => {
  expect(firstRow(text, count)).toEqual(cells);
});

test.each([
  ['number', '1,234.50', 1234.5, 1234],
  ['number', '1 234,5', 1234.5, 12345],
  ['number', '($1,234.50)', -1234.5, 1234.5],
  ['number', '12,5 %', 12.5, 0.125],
  ['number', '0.1', Math.fround(0.1), 0.11],
  ['number', '', null, 0],
  ['number', '-', null, 1],
  ['number', '13.40-', -13.4, 13.4],
  ['date', '2020-03', '2020-03-01', '2020-04-01'],
  ['date', '3/2020', '2020-03-01', '2020-04-01'],
  ['boolean', 'Yes', true, false],
  ['category', '4.0', '4', '40'],
  ['category', 'NA', 'NA', 'na'],
  ['date', '25.03.2024', '2024-03-25', '2024-03-26'],
  ['date', 'March 25, 2024', '2024-03-25', '2024-03-24'],
  ['date', '2024-03-25T10:00+01:00', '2024-03-25T09:00:00Z', '2024-03-25T10:00:00Z'],
])('the %s %j is %j, and not %j', (kind, text, same, other) => {
  expect([isSameCell({ kind }, text, same), isSameCell({ kind }, text, other)]).toEqual([true, false]);
});
