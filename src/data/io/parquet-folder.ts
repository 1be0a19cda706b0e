/** A folder of Parquet parts, as Spark, Dask and pyarrow write one table. */
import { stat } from 'node:fs/promises';
import { basename, dirname, join, sep } from 'node:path';
import querystring from 'node:querystring';
import { EforestError } from '../../errors.js';
import { naming } from '../../runtime/files.js';
import { parquet } from '../formats/parquet/parquet.js';
import { isImageName } from '../images/frame.js';
import { inNaturalOrder, listFolder } from '../rows/folder.js';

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

const isParquetName = (name: string): boolean => parquet.pattern.test(name.toLowerCase());

/** Such as _SUCCESS and _temporary. */
const isBookkeeping = (name: string): boolean =>
  name.split(sep).some((part) => part.startsWith('_') && !part.includes('='));

/**
 * In natural order, and none where the path is no folder. Where `format` or the folder's name says Parquet,
 * images do not count against it, and parts need no extension, as Hive's have none.
 */
export async function listParts(folder: string, format: string | undefined): Promise<ParquetPart[]> {
  if (format !== undefined && format !== parquet.name) return [];
  const names = (await listFolder(folder)) ?? [];
  const isSure = format !== undefined || isParquetName(basename(folder));
  if (!isSure && names.some(isImageName)) return [];
  const isPart = (name: string): boolean => isParquetName(name) || (isSure && !basename(name).includes('.'));
  const candidates = inNaturalOrder(names.filter((name) => isPart(name) && !isBookkeeping(name)));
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
