/** A folder of parts, as Spark, Dask and pyarrow write one table. */
import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import querystring from 'node:querystring';
import { EforestError } from '../../errors.js';
import { isImageName } from '../images/frame.js';
import { inNaturalOrder, listFolder } from '../rows/folder.js';

/** Cells that all rows of a part share, and that its path holds in their place. */
export type Partition = ReadonlyMap<string, string | null>;

interface FolderPart {
  path: string;
  format: string;
  partition: Partition;
}

const NULL_PARTITION = '__HIVE_DEFAULT_PARTITION__';

/** A subfolder such as `year=2024` holds a column that its parts leave out. */
function partitionOf(name: string): Partition {
  const partition = new Map<string, string | null>();
  for (const [, column, cell] of dirname(name).matchAll(/([^=/]+)=([^/]*)/g))
    partition.set(
      querystring.unescape(column!),
      cell === NULL_PARTITION ? null : querystring.unescape(cell!),
    );
  return partition;
}

/** Of a folder's files, those of the first of these formats are its parts. */
const PART_NAMES = {
  parquet: /\.(?:parquet|pq)$/i,
  arrow: /\.(?:arrow|feather)$/i,
  csv: /\.csv(?:\.gz)?$/i,
  tsv: /\.tsv(?:\.gz)?$/i,
};

/** Tables that keep a log of which files are live, by a path that gives each away. */
const LOGGED_TABLES = {
  'a Delta table': /(?:^|\/)_delta_log$/,
  'an Iceberg table': /(?:^|\/)metadata\/[^/]*\.metadata\.json(?:\.gz)?$/,
  'a Hudi table': /(?:^|\/)\.hoodie(?:_partition_metadata)?$/,
  "the output of Spark's streaming": /(?:^|\/)_spark_metadata$/,
};

/** Iceberg's files lie in `data`, beside its log. */
async function refuseLoggedTable(folder: string): Promise<void> {
  const beside =
    basename(resolve(folder)) === 'data' ? await readdir(join(folder, '../metadata')).catch(() => []) : [];
  const paths = [
    ...(await readdir(folder, { recursive: true })),
    ...beside.map((name) => `metadata/${name}`),
  ];
  const [kind] =
    Object.entries(LOGGED_TABLES).find(([, sign]) => paths.some((path) => sign.test(path))) ?? [];
  if (kind === undefined) return;
  const reason = `This is ${kind}, whose folder also holds rows that were deleted or never finished. Export it as plain Parquet.`;
  throw new EforestError('BAD_FORMAT', reason, { file: folder });
}

/** Such as _SUCCESS and _temporary. */
const isBookkeeping = (name: string): boolean =>
  name.split(sep).some((part) => part.startsWith('_') && !part.includes('='));

/**
 * In natural order, and none where the path is no folder. Where `named` or the folder's name says the format,
 * images do not count against it, and parts need no extension, as Hive's have none.
 */
export async function listParts(folder: string, named: string | undefined): Promise<FolderPart[]> {
  const names = ((await listFolder(folder)) ?? []).filter((name) => !isBookkeeping(name));
  const formatOf = (paths: readonly string[]) =>
    Object.entries(PART_NAMES).find(([, pattern]) => paths.some((path) => pattern.test(path)));
  const sure = formatOf([named ? `.${named}` : basename(folder)]);
  const [format, pattern] = sure ?? (named || names.some(isImageName) ? undefined : formatOf(names)) ?? [];
  if (format === undefined || names.length === 0) return [];
  const candidates = inNaturalOrder(
    names.filter((name) => pattern!.test(name) || (sure && !basename(name).includes('.'))),
  );
  if (candidates.length > 0) await refuseLoggedTable(folder);
  const parts = await Promise.all(
    candidates.map(async (name) => {
      const path = join(folder, name);
      return (await stat(path)).isFile() ? [{ path, format, partition: partitionOf(name) }] : [];
    }),
  );
  return parts.flat();
}
