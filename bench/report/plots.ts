/** Plots as static SVG, so that a report needs no script and no network. */
import type { PlotOptions, ScaleOptions } from '@observablehq/plot';
import * as Plot from './plot-libraries.js';
import type { Bars, Lines, Scatter } from './report.js';
import { numberText } from './tables.js';

const WIDTH = 500;
const BAR_HEIGHT = 26;
const LETTER_WIDTH = 6.6;
const LOG_MARGIN = 1.3;
const style = { fontSize: '12px' };

const distinct = <Value>(values: Value[]): Value[] => [...new Set(values)];

function linesOptions({ x, y, points }: Lines): PlotOptions {
  const flat = points.map((point) => ({ ...point, ...point.y, y: point.y.value }));
  const measured = flat.filter((point) => !point.drawn);
  const drawn = flat.filter((point) => point.drawn);
  const channels = { x: 'x', y: 'y', stroke: 'series' };
  return {
    height: 320,
    marginLeft: 80,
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

function barsOptions({ axis, bars }: Bars): PlotOptions {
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

/** Round values over the span: as many of 1, 2 and 5 in each decade as there is room for. */
function logScale(values: number[]): ScaleOptions {
  const [low, high] = [Math.min(...values) / LOG_MARGIN, Math.max(...values) * LOG_MARGIN];
  const first = Math.floor(Math.log10(low));
  const steps = high / low > 2000 ? [1] : [1, 2, 5];
  const ticks = Array.from({ length: Math.ceil(Math.log10(high)) - first }, (_, decade) =>
    steps.map((step) => step * 10 ** (first + decade)),
  );
  return {
    type: 'log',
    domain: [low, high],
    ticks: ticks.flat().filter((tick) => tick >= low && tick <= high),
  };
}

function scatterOptions({ x, y, points: all, landmark }: Scatter): PlotOptions {
  // A log axis has no place for zero.
  const points = all.filter((point) => (!x.log || point.x > 0) && (!y.log || point.y > 0));
  const landmarks = landmark ? [landmark] : [];
  const xs = distinct([...points, ...landmarks].map((point) => point.x));
  const { ticks: xTicks = xs, ...xScale } = x.log ? logScale(xs) : { inset: 12 };
  const { ticks: yTicks, ...yScale } = y.log ? logScale(points.map((point) => point.y)) : { zero: true };
  const variants = distinct(points.flatMap((point) => point.variant ?? []));
  const symbol = variants.length > 0 ? 'variant' : undefined;
  const z = (point: (typeof points)[number]): string => `${point.series} ${point.variant}`;
  return {
    height: 400,
    marginLeft: 60,
    marginTop: 30,
    marginBottom: 42,
    color: { legend: true, domain: distinct(points.map((point) => point.series)) },
    ...(symbol && { symbol: { legend: true, domain: variants } }),
    x: xScale,
    y: yScale,
    marks: [
      Plot.gridX({ ticks: xTicks }),
      Plot.gridY({ ticks: yTicks }),
      Plot.axisX({ ticks: xTicks, label: x.title, text: numberText }),
      Plot.axisY({ ticks: yTicks, label: y.title, text: numberText }),
      Plot.ruleX(landmarks, { x: 'x', strokeDasharray: '4 4' }),
      Plot.text(landmarks, { x: 'x', text: 'label', frameAnchor: 'top', dy: -16 }),
      Plot.line(points, { x: 'x', y: 'y', z, stroke: 'series' }),
      Plot.dot(points, { x: 'x', y: 'y', fill: 'series', symbol, r: symbol ? 4.5 : 3.5 }),
    ],
  };
}

function optionsOf(plot: Lines | Bars | Scatter): PlotOptions {
  if (plot.kind === 'scatter') return scatterOptions(plot);
  return plot.kind === 'lines' ? linesOptions(plot) : barsOptions(plot);
}

export function plotHtml(plot: Lines | Bars | Scatter): string {
  const { document } = Plot.parseHTML('<html></html>');
  return Plot.plot({ ...optionsOf(plot), document, style, width: WIDTH, title: plot.title }).outerHTML;
}
