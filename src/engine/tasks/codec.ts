/** Encoding and decoding. A tile is a run of rows, or where rows are few, those rows in a run of trees. */
import { type Range, sizeOf, splitEvenly } from '../../pool/ranges.js';
import { defineTask } from '../../pool/task.js';
import type { TypedArray } from '../../runtime/dtype.js';
import { sliceBytes } from '../../runtime/memory.js';
import { binsOfRows, layoutOf, openBoxes, scratchBins } from '../bins.js';
import {
  type BinReport,
  type Bins,
  type CodeReader,
  type Decoder,
  type Encoder,
  native,
  type Position,
  type TileCodes,
} from '../native.js';

/** What is the same for every batch of one model. */
export interface Sizes {
  columns: number;
  trees: number;
  binBytes: number;
  boxBytes: number;
  lost: number;
}

export interface BatchCodes {
  sizes: Sizes;
  codes: TypedArray;
}

export interface BatchArrays extends BatchCodes {
  values: TypedArray;
}

/** Rows in a report count from its `firstRow`. */
export type RowsReport = BinReport & { firstRow: number };

export interface DecodeFault extends Position {
  /** The column is a tree for a wrong leaf, and a column of the rows for an empty interval. */
  kind: 'leaf' | 'empty';
}

export const rowsOf = <Cells extends TypedArray>(cells: Cells, width: number, rows: Range): Cells =>
  cells.subarray(rows.begin * width, rows.end * width) as Cells;

export const codesOf = (
  { sizes, codes }: BatchCodes,
  rows: Range,
  trees = { begin: 0, end: sizes.trees },
): TileCodes => ({
  data: rowsOf(codes, sizes.trees, rows),
  trees,
  lost: sizes.lost,
});

export const layoutFor = ({ columns, binBytes }: Pick<Sizes, 'columns' | 'binBytes'>, rows: Range) =>
  layoutOf(sizeOf(rows), columns, binBytes);

function passesOf(tile: Range, passRows: number): Range[] {
  const passes = splitEvenly(sizeOf(tile), sizeOf(tile) / passRows, 64);
  return passes.map(({ begin, end }) => ({ begin: tile.begin + begin, end: tile.begin + end }));
}

/** Gives nothing where all values are usual, so that most tiles have nothing to send back. */
export function binValues(
  { binning }: Pick<Encoder, 'binning'>,
  values: TypedArray,
  rows: Range,
  bins: Bins,
): RowsReport | undefined {
  const report = native().bin({ binning, values: rowsOf(values, bins.columns, rows), bins });
  return report.refused || report.unseen.length > 0 ? { ...report, firstRow: rows.begin } : undefined;
}

/** Bins rows in the user's columns, to find the values that are refused or warned of. */
export type Inspector = Pick<Encoder, 'binning'> & Pick<Sizes, 'columns' | 'binBytes'>;
export type Inspection = { inspector: Inspector; values: TypedArray };

/** Bounds the scratch memory of a tile that is inspected whole. */
export const TILE_CELLS = 2 ** 18;

export function inspectRows({ inspector, values }: Inspection, rows: Range) {
  const bins = scratchBins(layoutFor(inspector, rows));
  return { bins, report: binValues(inspector, values, rows, bins) };
}

export const inspect = defineTask(
  import.meta.url,
  'inspect',
  (job: Inspection, rows) => inspectRows(job, rows).report,
);

const faultAt = (kind: DecodeFault['kind'], at: Position | undefined, rows: Range): DecodeFault | undefined =>
  at && { kind, row: rows.begin + at.row, column: at.column };

export const intersectRows = (
  reader: CodeReader,
  batch: BatchCodes,
  rows: Range,
  boxes: Bins,
  trees?: Range,
) => faultAt('leaf', native().intersect({ ...reader, codes: codesOf(batch, rows, trees), boxes }), rows);

function pickRows(decoder: Decoder, batch: BatchArrays, rows: Range, boxes: Bins): DecodeFault | undefined {
  const values = rowsOf(batch.values, boxes.columns, rows);
  return faultAt('empty', native().pick({ ...decoder, codes: codesOf(batch, rows), boxes, values }), rows);
}

export type Encoding = BatchArrays & { encoder: Encoder; passRows: number };
export type Decoding = BatchArrays & { decoder: Decoder; passRows: number };

export const encode = defineTask(import.meta.url, 'encode', (job: Encoding, tile) => {
  const reports = passesOf(tile, job.passRows).flatMap((rows) => {
    const bins = scratchBins(layoutFor(job.sizes, rows));
    const report = binValues(job.encoder, job.values, rows, bins);
    if (!report?.refused) native().walk({ ...job.encoder, bins, codes: codesOf(job, rows) });
    return report ?? [];
  });
  return reports.length > 0 ? reports : undefined;
});

export const decode = defineTask(import.meta.url, 'decode', (job: Decoding, tile) => {
  for (const rows of passesOf(tile, job.passRows)) {
    const boxes = openBoxes(layoutFor(job.sizes, rows), job.sizes.boxBytes);
    const fault = intersectRows(job.decoder, job, rows, boxes) ?? pickRows(job.decoder, job, rows, boxes);
    if (fault) return [fault];
  }
  return undefined;
});

/** Tile i is run of rows `i / treeRuns.length` in run of trees `i % treeRuns.length`. */
export interface Grid {
  rowRuns: Range[];
  treeRuns: Range[];
}

const cellOf = ({ rowRuns, treeRuns }: Grid, { begin }: Range): [rows: Range, trees: Range] => [
  rowRuns[Math.floor(begin / treeRuns.length)]!,
  treeRuns[begin % treeRuns.length]!,
];

/** `bins` holds one set for each run of rows, and `boxes` one for each tile, all of one layout. */
const slotOf = (slots: Bins, rowBytes: number, slot: number, rows: Range): Bins => ({
  ...slots,
  rows: sizeOf(rows),
  data: sliceBytes(slots.data, slot * slots.stride * rowBytes, (slot + 1) * slots.stride * rowBytes),
});

/** The parts of a tile of rows that lie in each run. */
function* overlaps({ rowRuns }: Grid, tile: Range): Generator<{ run: number; rows: Range; inRun: Range }> {
  for (const [run, { begin, end }] of rowRuns.entries()) {
    const rows = { begin: Math.max(begin, tile.begin), end: Math.min(end, tile.end) };
    if (sizeOf(rows) > 0) yield { run, rows, inRun: { begin: rows.begin - begin, end: rows.end - begin } };
  }
}

type GridEncoding = Encoding & { grid: Grid; bins: Bins };
type GridDecoding = Decoding & { grid: Grid; boxes: Bins };

const binsOfRun = ({ bins, grid }: GridEncoding, run: number): Bins =>
  slotOf(bins, bins.columns * bins.binBytes, run, grid.rowRuns[run]!);

export const binGrid = defineTask(import.meta.url, 'binGrid', (job: GridEncoding, tile) => {
  const reports = [...overlaps(job.grid, tile)].flatMap(
    ({ run, rows, inRun }) =>
      binValues(job.encoder, job.values, rows, binsOfRows(binsOfRun(job, run), inRun)) ?? [],
  );
  return reports.length > 0 ? reports : undefined;
});

export const walkGrid = defineTask(import.meta.url, 'walkGrid', (job: GridEncoding, tile) => {
  const bins = binsOfRun(job, Math.floor(tile.begin / job.grid.treeRuns.length));
  native().walk({ ...job.encoder, bins, codes: codesOf(job, ...cellOf(job.grid, tile)) });
});

export const intersectGrid = defineTask(import.meta.url, 'intersectGrid', (job: GridDecoding, tile) => {
  const [rows, trees] = cellOf(job.grid, tile);
  const { data, ...layout } = slotOf(job.boxes, job.sizes.boxBytes, tile.begin, rows);
  return intersectRows(job.decoder, job, rows, openBoxes(layout, job.sizes.boxBytes, data), trees);
});

/** Merges what each run of trees gave for the tile's rows, and picks. */
export const pickGrid = defineTask(import.meta.url, 'pickGrid', (job: GridDecoding, tile) => {
  const { grid, sizes } = job;
  for (const { run, rows, inRun } of overlaps(grid, tile)) {
    const boxes = openBoxes(layoutFor(sizes, rows), sizes.boxBytes);
    for (const part of grid.treeRuns.keys()) {
      const slot = slotOf(job.boxes, sizes.boxBytes, run * grid.treeRuns.length + part, grid.rowRuns[run]!);
      native().merge({ boxes, others: binsOfRows(slot, inRun) });
    }
    const fault = pickRows(job.decoder, job, rows, boxes);
    if (fault) return fault;
  }
  return undefined;
});
