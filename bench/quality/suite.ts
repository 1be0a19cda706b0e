/** Accuracy on public tables and images. */
import { paceOf, type Suite } from '../suite.js';
import { rankAnomalies } from './anomalies.js';
import { compressImages, compressTables } from './compact.js';
import { readCifar, readFashion } from './images.js';
import { findPlanted } from './planted.js';
import { refineImages, refineTables } from './refined.js';
import { repairImages } from './repair.js';
import { roundTrips } from './round-trips.js';

export const quality = ({ folder, fashionMnist }: { folder: string; fashionMnist: string }): Suite => ({
  name: 'quality',
  minutes: 5,
  async open(settings) {
    const { quick } = settings;
    const fewestRounds = paceOf(settings, 0);
    const setup = { folder, splits: quick ? 1 : 5 };
    return {
      workload: { id: `v1-${setup.splits}`, description: 'public tables, split at random, and images' },
      cases: {
        tables: () => roundTrips(setup),
        anomalies: () => rankAnomalies(setup),
        planted: () => findPlanted(setup),
        refined: async () =>
          refineImages(await readFashion(fashionMnist, quick), 500, 'refinedFashion', fewestRounds),
        'refined-colour': async () =>
          refineImages(await readCifar(folder, quick), 1500, 'refinedCifar', fewestRounds),
        'refined-tables': () => refineTables(setup),
        compact: async () => compressImages(await readFashion(fashionMnist, quick)),
        'compact-tables': () => compressTables(setup),
        repair: async () => repairImages(await readFashion(fashionMnist, quick)),
      },
    };
  },
});
