/** A folder of Parquet parts, as Spark, Dask and pyarrow write one table. */
import { stat } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import querystring from 'node:querystring';
import { EforestError } from '../../errors.js';
import { naming } from '../../runtime/files.js';
import { parquet } from '../formats/parquet/parquet.js';
import { imageFormatOf } from '../images/frame.js';
import { listFolder } from '../rows/folder.js';

export interface ParquetPart {
  path: string;
  partition: Map<string, string | null>;
}

const NULL_PARTITION = '__HIVE_DEFAULT_PARTITION__';

/** A subfolder such as `year=2024` holds a column that its parts leave out. */
function partitionOf(name: string): ParquetPart['partition'] {
  const pairs = dirname(name)
    .split(sep)
    .map((folder) =>
      /^([^=]+)=(.*)$/
        .exec(folder)
        ?.slice(1)
        .map((text) => querystring.unescape(text)),
    );
  return new Map(
    pairs.flatMap((pair) => (pair ? [[pair[0]!, pair[1] === NULL_PARTITION ? null : pair[1]!]] : [])),
  );
}

/** In natural order. None where the path is no folder, or one of images, unless `format` asks for Parquet. */
export async function listParts(folder: string, format: string | undefined): Promise<ParquetPart[]> {
  if (format !== undefined && format !== parquet.name) return [];
  const names = (await listFolder(folder)) ?? [];
  if (format === undefined && names.some((name) => name.includes('.') && imageFormatOf(name))) return [];
  // Such as _SUCCESS and _temporary.
  const isBookkeeping = (part: string): boolean => part.startsWith('_') && !part.includes('=');
  const candidates = names.filter(
    (name) => parquet.pattern.test(name.toLowerCase()) && !name.split(sep).some(isBookkeeping),
  );
  if (candidates.length > 0 && names.includes('_delta_log')) {
    const message =
      'This is a Delta table, whose folder also holds rows that were deleted. Export it as plain Parquet.';
    throw naming(folder, new EforestError('BAD_FORMAT', message));
  }
  const parts = await Promise.all(
    candidates.map(async (name) => {
      const path = join(folder, name);
      return (await stat(path)).isFile() ? [{ path, partition: partitionOf(name) }] : [];
    }),
  );
  return parts.flat();
}
