/** Accuracy on public tables and images. */

import { join } from 'node:path';
import { releaseOf } from '../releases/build.js';
import { paceOf, type Suite } from '../suite.js';
import { compressImages, compressTables } from './compact.js';
import { fillImages, fillTables } from './fill/fill.js';
import { readCifar, readFashion, readMnist } from './images.js';
import { refineImages, refineTables } from './refined.js';
import { repairImages } from './repair.js';
import { rotateImages } from './rotated.js';
import { roundTrips } from './round-trips.js';
import { rankAnomalies } from './scores/anomalies.js';
import { findPlanted } from './scores/planted.js';
import { rankSwaps } from './scores/swaps.js';
import { searchImages, searchTables } from './similar/similar.js';
import type { Setup } from './splits.js';

async function earlierRelease(commit: string): Promise<Setup['earlier']> {
  const { name, root } = releaseOf(commit);
  return { name, train: (await import(join(root, 'dist/src/index.js'))).train };
}

interface Flags {
  folder: string;
  fashionMnist: string;
  against?: string;
}

export const quality = ({ folder, fashionMnist, against }: Flags): Suite => ({
  name: 'quality',
  minutes: 25,
  async open(settings) {
    const { quick } = settings;
    const fewestRounds = paceOf(settings, 0);
    const setup = {
      folder,
      splits: quick ? 1 : 5,
      earlier: against ? await earlierRelease(against) : undefined,
    };
    const filledRows = quick ? 100 : 3000;
    return {
      workload: { id: `v2-${setup.splits}`, description: 'public tables, split at random, and images' },
      cases: {
        tables: () => roundTrips(setup),
        anomalies: () => rankAnomalies(setup),
        planted: () => findPlanted(setup),
        swaps: () => rankSwaps(setup),
        fill: () => fillTables(setup, filledRows, false),
        'fill-with-holes': () => fillTables(setup, filledRows, true),
        'fill-images': async () => fillImages(await readMnist(folder, quick)),
        similar: async () => searchImages(await readFashion(fashionMnist, quick)),
        'similar-tables': () => searchTables(setup),
        refined: async () =>
          refineImages(await readFashion(fashionMnist, quick), 500, 'refinedFashion', fewestRounds),
        'refined-colour': async () =>
          refineImages(await readCifar(folder, quick), 1500, 'refinedCifar', fewestRounds),
        'refined-tables': () => refineTables(setup),
        compact: async () => compressImages(await readFashion(fashionMnist, quick)),
        'compact-tables': () => compressTables(setup),
        async rotated() {
          const sets = {
            cifar: await readCifar(folder, quick),
            fashion: await readFashion(fashionMnist, quick),
            mnist: await readMnist(folder, quick),
          };
          return rotateImages(sets, paceOf(settings, 0.005));
        },
        repair: async () => repairImages(await readFashion(fashionMnist, quick)),
      },
    };
  },
});
