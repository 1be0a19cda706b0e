/** The suite that the package ships as `eforest bench`. It needs nothing else. */
import { doublingsTo } from '../statistics.js';
import { paceOf, type Suite } from '../suite.js';
import { loadWorkload } from '../workload.js';
import { measureBandwidth } from './bandwidth.js';
import { predictCores } from './cores.js';
import { measureLatency } from './latency.js';
import { measureMemory } from './memory.js';
import { measureRowGrowth } from './rows.js';
import { summarySection } from './summary.js';
import { sweep, WORK, type Work } from './sweep.js';
import { measureFloats, measureInstructionSets } from './variants.js';
import { workersSection } from './workers.js';

export const scaling: Suite = {
  name: 'scaling',
  minutes: 3,
  async open(settings) {
    const workload = await loadWorkload(settings);
    const { workers, cores, quick } = settings;
    return {
      workload: workload.identity,
      cases: {
        async workers() {
          const works = Object.keys(WORK) as Work[];
          const byWork = await sweep(workload, works, doublingsTo(workers), paceOf(settings, 0.4));
          return [summarySection(byWork), workersSection(workload, byWork)];
        },
        cores: () => predictCores(workload, cores, paceOf(settings, 0.2)),
        bandwidth: () => measureBandwidth(workload.trip.forest, settings),
        latency: () => measureLatency(workload, workers, paceOf(settings, 0.05)),
        memory: () => measureMemory(workload, workers, quick),
        floats: () => measureFloats(workload, paceOf(settings, 0.07)),
        isa: () => measureInstructionSets(workload, paceOf(settings, 0.07)),
        rows: () => measureRowGrowth(quick, paceOf(settings, 0.07)),
      },
    };
  },
};
