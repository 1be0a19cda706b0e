import { parseHTML } from 'linkedom';
import { expect, test } from 'vitest';
import { compareReports } from '#bench/report/compare.js';
import { reportHtml } from '#bench/report/html.js';

const MARKUP = '"><script>a & b</script>';

function reportWith(text, rows) {
  const figure = { value: 2, low: 1, high: 3 };
  const counts = { sockets: 1, cores: 1, threads: 1, allowedThreads: 1, memoryBytes: 1, workers: 1 };
  const section = {
    title: text,
    notes: [text],
    tables: [
      { title: text, columns: [{ title: text }, { title: 'speed', unit: text, compared: true }], rows },
    ],
    plots: [
      {
        kind: 'lines',
        title: text,
        x: { title: text },
        y: { title: text },
        points: [{ series: text, x: 1, y: figure }],
      },
      { kind: 'bars', title: text, axis: text, bars: [{ label: text, series: text, length: figure }] },
    ],
    targets: [{ name: text, measured: figure, unit: text, better: 'higher', must: 1 }],
  };
  return {
    suite: text,
    date: text,
    workload: { id: text, description: text },
    machine: { ...counts, processor: text, quota: null, isa: text, system: text, versions: { [text]: text } },
    sections: [section, { title: text, skipped: text, notes: [], tables: [] }],
  };
}

test('no text becomes markup, and the page loads nothing', () => {
  const { document } = parseHTML(reportHtml(reportWith(MARKUP, [[MARKUP, { value: 1 }]])));
  expect(document.querySelectorAll('script, link, [src], [href]')).toHaveLength(0);
  expect(document.querySelector('dd').textContent).toContain(MARKUP);
  expect(document.querySelectorAll('figure > svg')).toHaveLength(2);
});

test('a comparison matches rows by name, and leaves out those that one report lacks', () => {
  const other = reportWith('ms', [
    ['b', { value: 4 }],
    ['c', { value: 1 }],
  ]);
  const report = reportWith('ms', [
    ['a', { value: 1 }],
    ['b', { value: 6 }],
  ]);
  expect(compareReports(other, report).tables[0].rows).toEqual([
    ['b', 'speed', '4 ms', '6 ms', { value: 1.5 }],
  ]);
});
