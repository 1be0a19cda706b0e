import { EforestError, shown } from '../../errors.js';
import { STANDARD_STREAM } from '../files.js';
import { csv } from './csv.js';
import type { Format } from './format.js';
import { idx } from './idx.js';
import { npy } from './npy.js';

const FORMATS: readonly Format[] = [npy, idx, csv];

/** The format that `named` asks for, else the one that the path's extension implies. */
export function chooseFormat<Use extends 'read' | 'writer'>(
  use: Use,
  path: string,
  named: string | undefined,
): { handler: NonNullable<Format[Use]>; gzipped: boolean } {
  const name = (named ?? (path === STANDARD_STREAM ? '.csv' : path)).toLowerCase();
  const bare = name.replace(/\.gz$/, '');
  const usable = FORMATS.filter((format) => format[use] !== undefined);
  const handler = usable.find((format) => (named ? format.name === bare : format.pattern.test(bare)))?.[use];
  if (handler !== undefined) return { handler, gzipped: bare !== name || /\.gz$/i.test(path) };
  const option = use === 'read' ? '--input-format' : '--format';
  const names = usable.map((format) => format.name).join(', ');
  throw new EforestError(
    'UNKNOWN_FORMAT',
    named === undefined
      ? `Cannot tell from its name how to ${use === 'read' ? 'read' : 'write'} ${path}. Give ${option} one of ${names}.`
      : `Expected one of ${names} for ${option}, with .gz after it or not, but got ${shown(named)}.`,
  );
}
