/** Learning from the rows that a model keeps. */
import type { Profiles, SmallForest } from '../../model/parts/sample.js';
import { defineTask } from '../../pool/task.js';
import type { TypedArray } from '../../runtime/dtype.js';
import { type Filler, native, type Picking, type Points, type Scorer } from '../native.js';

export const profile = defineTask(
  import.meta.url,
  'profile',
  (job: { picking: Picking; profiles: Profiles; rows: TypedArray; years: Float64Array }, columns) =>
    native().profile({ ...job.picking, ...job, columns }),
);

export const place = defineTask(
  import.meta.url,
  'place',
  (job: { profiles: Profiles; points: Points; rows: TypedArray; stopsClocks: boolean }, range) =>
    native().place({ ...job, range }),
);

export interface SmallGrowth {
  profiles: Profiles;
  points: Points;
  forest: SmallForest;
  seed: number;
  leafPoints: number;
  tries: number;
}

/** Gives the nodes of the tile's trees, back to back, and writes how many each has. */
export const growSmallTrees = defineTask(
  import.meta.url,
  'growSmallTrees',
  ({ sizes, ...growth }: SmallGrowth & { sizes: Uint32Array }, trees) =>
    native().growSmallTrees({ ...growth, sizes, trees }),
);

export const measure = defineTask(
  import.meta.url,
  'measure',
  ({ scorer, ...job }: { scorer: Scorer; rows: TypedArray; measures: Float32Array }, range) =>
    native().measure({ ...scorer, ...job, range }),
);

export const calibrate = defineTask(
  import.meta.url,
  'calibrate',
  ({ scorer, measures }: { scorer: Scorer; measures: Float32Array }) =>
    native().calibrate({ ...scorer, measures }),
);

export const complete = defineTask(
  import.meta.url,
  'complete',
  ({ filler, completed }: { filler: Filler; completed: Points }, range) =>
    native().complete({ ...filler, completed, range }),
);
