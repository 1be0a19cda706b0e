/** Plots as static SVG, so that a report needs no script and no network. */
import * as Plot from '@observablehq/plot';
import { parseHTML } from 'linkedom';
import type { Bars, Lines } from './report.js';
import { numberText } from './tables.js';

const WIDTH = 500;
const BAR_HEIGHT = 26;
const LETTER_WIDTH = 6.6;
const style = { fontSize: '12px' };

const distinct = <Value>(values: Value[]): Value[] => [...new Set(values)];

function linesOptions({ x, y, points }: Lines): Plot.PlotOptions {
  const flat = points.map((point) => ({ ...point, ...point.y, y: point.y.value }));
  const measured = flat.filter((point) => !point.drawn);
  const drawn = flat.filter((point) => point.drawn);
  const channels = { x: 'x', y: 'y', stroke: 'series' };
  return {
    height: 320,
    marginLeft: 60,
    marginRight: 28,
    marginTop: 30,
    marginBottom: 42,
    color: { legend: true, domain: distinct(points.map((point) => point.series)) },
    x: { type: x.log ? 'log' : 'linear', inset: 8 },
    y: {
      label: y.title,
      grid: true,
      nice: true,
      ...(y.log ? { type: 'log', ticks: 5, tickFormat: ',' } : { zero: true }),
    },
    marks: [
      // The values that were measured are the ticks. A log scale's own axis would drop some labels.
      Plot.axisX(distinct(points.map((point) => point.x)), { label: x.title, text: numberText }),
      Plot.line(drawn, { ...channels, strokeDasharray: '4 4' }),
      Plot.line(measured, channels),
      Plot.ruleX(measured, { x: 'x', y1: 'low', y2: 'high', stroke: 'series' }),
      Plot.dot(measured, { x: 'x', y: 'y', fill: 'series' }),
    ],
  };
}

function barsOptions({ axis, bars }: Bars): Plot.PlotOptions {
  const flat = bars.map(({ label, series, length }) => ({
    label,
    series,
    ...length,
    end: length.high ?? length.value,
    text: numberText(length.value),
  }));
  return {
    height: 60 + BAR_HEIGHT * bars.length,
    marginLeft: 16 + LETTER_WIDTH * Math.max(...bars.map((bar) => bar.label.length)),
    marginRight: 64,
    marginBottom: 42,
    color: { domain: distinct(bars.map((bar) => bar.series)) },
    x: { label: axis, grid: true, ticks: 4 },
    y: { label: null, domain: bars.map((bar) => bar.label), tickSize: 0 },
    marks: [
      Plot.barX(flat, { x: 'value', y: 'label', fill: 'series' }),
      Plot.ruleY(flat, { x1: 'low', x2: 'high', y: 'label' }),
      Plot.text(flat, { x: 'end', y: 'label', text: 'text', textAnchor: 'start', dx: 5 }),
    ],
  };
}

export function plotHtml(plot: Lines | Bars): string {
  const { document } = parseHTML('<html></html>');
  const options = plot.kind === 'lines' ? linesOptions(plot) : barsOptions(plot);
  return Plot.plot({ ...options, document, style, width: WIDTH, title: plot.title }).outerHTML;
}
