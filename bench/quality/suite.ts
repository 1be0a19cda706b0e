/** Accuracy on public tables. Nothing here is timed. */
import type { Suite } from '../suite.js';
import { rankAnomalies } from './anomalies.js';
import { findPlanted } from './planted.js';
import { roundTrips } from './round-trips.js';

export const quality = (folder: string): Suite => ({
  name: 'quality',
  minutes: 2,
  async open({ quick }) {
    const setup = { folder, splits: quick ? 1 : 5 };
    return {
      workload: { id: `v1-${setup.splits}`, description: 'public tables, split at random' },
      cases: {
        tables: () => roundTrips(setup),
        anomalies: () => rankAnomalies(setup),
        planted: () => findPlanted(setup),
      },
    };
  },
});
