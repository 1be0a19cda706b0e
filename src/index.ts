export type { Dtype, TypedArray } from './data/dtype.js';
export { type ReadBatchesOptions, type ReadOptions, read, readBatches, write } from './data/io.js';
export type { Ids, Matrix, MatrixInput } from './data/matrix.js';
export type { RowsInput } from './data/rows.js';
export type { MatrixSchema, Schema, TableSchema } from './data/schema.js';
export { type Cell, type Column, type ColumnKind, Table } from './data/table.js';
export type { WriteOptions } from './data/write.js';
export type { InstructionSet } from './engine/native.js';
export { createPool, type Pool, type PoolOptions } from './engine/pool.js';
export type { Repair } from './engine/repair.js';
export { EforestError, type ErrorCode, type Warning, type WarningCode } from './errors.js';
export type { Condition } from './forest/conditions.js';
export type { Progress, RowsOptions, WorkOptions } from './forest/context.js';
export type { Value } from './forest/decode.js';
export type { Codes } from './forest/encode.js';
export type { EvaluateOptions, Evaluation } from './forest/evaluate.js';
export {
  type Decoded,
  type DecodeOptions,
  type Forest,
  importForest,
  load,
  type RulesOptions,
  train,
} from './forest/forest.js';
export type { ImportOptions } from './forest/import.js';
export type { Info } from './forest/info.js';
export type { Labels } from './forest/labels.js';
export type { LoadOptions } from './forest/load.js';
export type { ColumnEvaluation } from './forest/metrics.js';
export type { Path, Rule } from './forest/rules.js';
export type { Blame, Scores } from './forest/score.js';
export type { TrainOptions } from './forest/train.js';
