/** What every case of the `peers` suite works with. */
import type { Pool } from '../../src/index.js';
import { withPools } from '../jobs.js';
import type { Pace } from '../measure.js';
import type { Section } from '../report/report.js';
import { paceOf, type Settings, sizeFor } from '../suite.js';
import type { Library } from './peer.js';
import { Peer } from './tree-peer.js';

export interface Setup {
  peer: Peer;
  /** The worker that is timed. */
  one: Pool;
  /** For work that is not timed. */
  all: Pool;
  /** A count of rows or trees, which a quick run shrinks. */
  size(full: number): number;
  /** For a measurement that gets `share` of the case's time. */
  pace(share: number): Pace;
}

/** Of the suite's time. The rest goes to reading data and to growing trees to encode with. */
const CASE_SHARE = 0.07;

/** Each case has a new process, so that its trees are freed before the next. */
export function withSetup(
  settings: Settings,
  library: Library,
  measure: (setup: Setup) => Promise<Section>,
): Promise<Section> {
  const peer = new Peer(library);
  return withPools([{ workers: 1 }, { workers: settings.workers }], ([one, all]) =>
    measure({
      peer,
      one: one!,
      all: all!,
      size: (full) => sizeFor(settings, full),
      pace: (share) => paceOf(settings, CASE_SHARE * share),
    }),
  ).finally(peer.stop);
}
