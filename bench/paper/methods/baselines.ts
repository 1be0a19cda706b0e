/** PCA, the quantisers and the networks. Python trains each once, however its codes are then cut and stored. */
import { rowCount, widthOf } from '../../../src/data/rows/matrix.js';
import { grouped } from '../../../src/wording.js';
import { type Library, Python } from '../../peers/peer.js';
import { Skipped } from '../../suite.js';
import type { DataSet } from '../data/data-sets.js';
import type { Method, Model } from './method.js';

export type Storage = '8-bit' | 'float32';

export interface Gpu {
  device: string;
  name: string;
}

export interface Baseline {
  /** Absent where it is not installed. */
  python?: Python;
  gpu?: Gpu | null;
  /** Its version, or why it is skipped. */
  note: string;
}

/** A network's code has one number for this many columns. */
export const NETWORK_SHRINK = 4;

export async function startBaseline(
  what: string,
  library: Library,
  script: string,
  threads: number,
): Promise<Baseline> {
  try {
    const python = new Python(library, `paper/methods/${script}`, threads);
    const { version, gpu = null } = await python.call<{ version: string; gpu?: Gpu | null }>('about');
    return { python, gpu, note: `${what} ran in ${version}.` };
  } catch (error) {
    if (!(error instanceof Skipped)) throw error;
    return { note: `Skipped: ${what.replace(/^The/, 'the')}. ${error.message}.` };
  }
}

async function trainIn(
  python: Python,
  data: DataSet,
  training: { name: string; size: number } & Record<string, unknown>,
  size: number,
  storage: Storage,
): Promise<Model> {
  const name = `${data.name}: ${training.name}`;
  const path = await python.store(data.name, data.training);
  const reply = await python.call<{ seconds: number }>('train', { ...training, name, path });
  return {
    trainSeconds: reply.seconds,
    async encode(rows) {
      const { result, seconds } = await python.convert('encode', rows, {
        name,
        size,
        as_bytes: storage === '8-bit',
      });
      return { result: [result], seconds };
    },
    decode: ([code]) => python.convert('decode', code!, { name }),
  };
}

export function pca({ python }: Baseline, components: number, storage: Storage): Method[] {
  if (!python) return [];
  return [
    {
      name: `PCA, ${grouped(components)} × ${storage}`,
      family: 'PCA',
      variants: [storage],
      train: (data) =>
        trainIn(python, data, { name: 'PCA', size: widthOf(data.training) }, components, storage),
    },
  ];
}

/** A byte names one of 256 centres, each of which needs a training row. */
const CENTRES = 256;

export function quantiser(
  { python }: Baseline,
  kind: 'PQ' | 'OPQ',
  bytes: number,
  { training }: DataSet,
): Method[] {
  if (!python || rowCount(training) < CENTRES) return [];
  const name = `${kind} of ${grouped(bytes)} bytes`;
  return [
    {
      name,
      family: kind,
      variants: ['8-bit'],
      train: (data) => trainIn(python, data, { name, size: bytes, kind }, bytes, '8-bit'),
    },
  ];
}

export interface NetworkTraining {
  seconds: number;
  storage?: Storage;
  gpu?: Gpu | undefined;
  /** Sets a run of another length apart. */
  remark?: string;
}

export function networks(
  { python }: Baseline,
  { seconds, storage = '8-bit', gpu, remark = '' }: NetworkTraining,
): Method[] {
  if (!python) return [];
  return ['MLP', 'CNN'].map((kind) => {
    const family = `${kind}${gpu ? ' on the GPU' : ''}${remark}`;
    return {
      name: `${family}, ${storage}`,
      family,
      variants: [storage],
      train(data) {
        const size = widthOf(data.training) / NETWORK_SHRINK;
        const training = { name: family, size, kind, seconds, device: gpu?.device ?? 'cpu' };
        return trainIn(python, data, training, size, storage);
      },
    };
  });
}
