/** Parquet through hyparquet. The pool shares out a row group by its columns. */
import type { Format } from '../format.js';
import { parseParquet, splitParquet } from './read.js';
import { writeParquet } from './write.js';

export const parquet: Format = {
  name: 'parquet',
  pattern: /\.(?:parquet|pq)$/,
  split: splitParquet,
  parse: parseParquet,
  writeSheets: writeParquet,
};
