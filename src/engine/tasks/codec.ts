/** All that a worker can do. A task takes one flat object of numbers and views on shared memory. */

import { checksum } from '../../model/file/sections.js';
import { eachTree, type Trees } from '../../model/model.js';
import type { Binning } from '../../model/parts/binning.js';
import type { Codebook, Refinement } from '../../model/parts/estimators.js';
import type { GeneralTests } from '../../model/trees/imported.js';
import { type Range, sizeOf, splitEvenly } from '../../pool/ranges.js';
import type { TypedArray } from '../../runtime/dtype.js';
import { copyBytes, pieces, sliceBytes } from '../../runtime/memory.js';
import { binsBytes, boxesBytes, generalBoxesBytes, layoutOf } from '../bins.js';
import {
  type Addon,
  type BinReport,
  type GeneralRun,
  type Growth,
  type Isa,
  type Layout,
  native,
  type Picking,
  type Position,
  type TreeRun,
} from '../native.js';
import { compare } from './compare.js';
import { groupColumns } from './grouping.js';
import { repair } from './repair.js';
import { learnScorer, score } from './score.js';
import { tally } from './tally.js';

type CallOf<Name extends keyof Addon> = NonNullable<Parameters<Addon[Name]>[0]>;

/** Rows that one worker takes through every tree, a tile at a time. */
type Tiled = Isa & TreeRun & { rows: number; columns: number; binBytes: number; tileRows: number };

export interface DecodeFault extends Position {
  /** The column is a tree for a wrong leaf, and a column of the rows for an empty interval. */
  kind: 'leaf' | 'empty';
}

export const TREE_STATE = { sound: 0, damaged: 1, invalid: 2 } as const;

// Each thread's own, so that it is first touched on the socket that uses it.
let scratchBuffer = new ArrayBuffer(0);

function scratch(bytes: number): DataView {
  if (scratchBuffer.byteLength < bytes) {
    scratchBuffer = new ArrayBuffer(bytes);
    native().adviseHugePages({ memory: new DataView(scratchBuffer) });
  }
  return new DataView(scratchBuffer, 0, bytes);
}

function openBoxes(bytes: number): DataView {
  const boxes = scratch(bytes);
  for (const piece of pieces(boxes)) piece.fill(0);
  return boxes;
}

const tilesOf = ({ rows, tileRows }: Tiled): Range[] => splitEvenly(rows, rows / tileRows, 64);

function tileOf<Call extends Tiled & { values: TypedArray }>(call: Call, rows: Range): Call & Layout {
  return {
    ...call,
    ...layoutOf(sizeOf(rows), call.columns, call.binBytes),
    values: call.values.subarray(rows.begin * call.columns, rows.end * call.columns),
    codes: call.codes.subarray(rows.begin * call.trees, rows.end * call.trees),
  };
}

function faultAt(
  kind: DecodeFault['kind'],
  cell: Position | undefined,
  firstRow = 0,
): DecodeFault | undefined {
  return cell && { kind, row: firstRow + cell.row, column: cell.column };
}

export type GeneralDecoding = GeneralRun & { ranks: Uint32Array; sideStart: Uint32Array };
type Intersection = CallOf<'intersect'> | (CallOf<'intersect'> & GeneralDecoding);

const intersect = (call: Intersection): Position | undefined =>
  'ranks' in call ? native().intersectGeneral(call) : native().intersect(call);

/** What a call holds beside the tallies says how to pick. */
function pick(
  call: CallOf<'pick'> & (object | GeneralDecoding | Refinement | (Codebook & TreeRun)),
): Position | undefined {
  if ('ranks' in call) return native().pickGeneral(call);
  const empty = native().pick(call);
  if (empty === undefined && 'adviser' in call) native().refine(call);
  if (empty === undefined && 'leafMeans' in call) native().pickCompact(call);
  return empty;
}

export const tasks = {
  survey: (call: CallOf<'survey'>) => native().survey(call),

  binAndHash(call: CallOf<'bin'> & CallOf<'hashRows'>): void {
    native().bin(call);
    native().hashRows(call);
  },

  reorderRows: (call: CallOf<'reorderRows'>) => native().reorderRows(call),
  copyByRow: (call: CallOf<'copyByRow'>) => native().copyByRow(call),
  repeats: (call: CallOf<'repeats'>) => native().repeats(call),

  grow(call: Isa & Growth & Trees & { firstTree: number }): void {
    native().grow(call);
    call.checksums.set(eachTree(call).map((tree) => checksum(tree)));
  },

  copy: ({ from, to }: { from: DataView; to: DataView }) => copyBytes(from, to),

  check(call: Trees & Binning & Partial<GeneralTests>): number[] {
    return eachTree(call).map((nodes, tree) => {
      if (nodes.byteLength === 0) return TREE_STATE.sound;
      if (checksum(nodes) !== call.checksums[tree]) return TREE_STATE.damaged;
      const [leaves, numbers] = [
        call.leaves.subarray(tree, tree + 1),
        call.numbers?.subarray(tree, tree + 1),
      ];
      const isSound = numbers
        ? native().checkGeneralTree({ ...(call as Binning & GeneralTests), leaves, numbers, nodes })
        : native().checkTree({ nodes, binCount: call.binCount });
      return isSound ? TREE_STATE.sound : TREE_STATE.invalid;
    });
  },

  encode(
    call: Tiled & (Binning | GeneralRun) & { values: TypedArray },
  ): (BinReport & { firstRow: number })[] {
    return tilesOf(call).map((rows) => {
      const tile = tileOf(call, rows);
      const binned = { ...tile, bins: scratch(binsBytes(tile)) };
      const report = native().bin(binned);
      if (report.refused === undefined) {
        if ('numbers' in binned) native().walkGeneral(binned);
        else native().walk(binned);
      }
      return { ...report, firstRow: rows.begin };
    });
  },

  decode(call: Tiled & (Picking | (Picking & GeneralDecoding))): DecodeFault | undefined {
    for (const rows of tilesOf(call)) {
      const tile = tileOf(call, rows);
      const boxed = {
        ...tile,
        boxes: openBoxes('ranks' in tile ? generalBoxesBytes(tile) : boxesBytes(tile)),
      };
      const fault =
        faultAt('leaf', intersect(boxed), rows.begin) ?? faultAt('empty', pick(boxed), rows.begin);
      if (fault !== undefined) return fault;
    }
    return undefined;
  },

  // The halves of `encode` and `decode`, for when several workers share the same rows.
  bin: (call: CallOf<'bin'>) => native().bin(call),
  walk: (call: CallOf<'walk'>) => native().walk(call),
  intersect: (call: Intersection) => faultAt('leaf', intersect(call)),

  /** `boxes` holds `parts` sets of boxes for the same rows, which are merged first. */
  pick(call: CallOf<'pick'> & { parts: number }): DecodeFault | undefined {
    for (let part = 1; part < call.parts; part++) {
      native().merge({ ...call, others: sliceBytes(call.boxes, part * boxesBytes(call)) });
    }
    return faultAt('empty', pick(call));
  },

  standardise: (call: CallOf<'standardise'>) => native().standardise(call),
  correlate: (call: CallOf<'correlate'>) => native().correlate(call),
  relate: (call: CallOf<'relate'>) => native().relate(call),

  drawLessons(call: Omit<CallOf<'drawLessons'>, 'boxes'> & TreeRun): void {
    const boxed = { ...call, boxes: openBoxes(boxesBytes(call)) };
    native().intersect(boxed);
    native().drawLessons(boxed);
  },

  teach: (call: CallOf<'teach'>) => native().teach(call),
  growCompact: (call: CallOf<'growCompact'>) => native().growCompact(call),
  learnContext: (call: CallOf<'learnContext'>) => native().learnContext(call),

  compare,
  groupColumns,
  repair,
  learnScorer,
  tally,
  score,
};

export type TaskName = keyof typeof tasks;
type WithoutIsa<Call> = Call extends unknown ? Omit<Call, 'isa'> : never;
export type InputOf<Name extends TaskName> = WithoutIsa<Parameters<(typeof tasks)[Name]>[0]>;
export type ResultOf<Name extends TaskName> = ReturnType<(typeof tasks)[Name]>;

export function runTask<Name extends TaskName>(name: Name, input: object, isa: number): ResultOf<Name> {
  return (tasks[name] as (call: object) => ResultOf<Name>)({ ...input, isa });
}
