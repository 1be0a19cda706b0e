/** The suite that the package ships as `eforest bench`. It needs nothing else. */
import { doublingsTo } from '../statistics.js';
import { paceOf, type Suite } from '../suite.js';
import { loadWorkload } from '../workload.js';
import { measureBandwidth } from './bandwidth.js';
import { predictCores } from './cores.js';
import { measureLatency } from './latency.js';
import { measureMemory } from './memory.js';
import { measureRowGrowth } from './rows.js';
import { measureServing } from './serving.js';
import { summarySection } from './summary.js';
import { sweep } from './sweep.js';
import { measureFloats, measureInstructionSets } from './variants.js';
import { workersSection } from './workers.js';

export const scaling: Suite = {
  name: 'scaling',
  minutes: 3,
  quickMinutes: 0.4,
  async open(settings) {
    const workload = await loadWorkload(settings);
    const { training, trip } = workload;
    const { workers, cores, quick } = settings;
    return {
      workload: workload.identity,
      cases: {
        serving: () => measureServing(workload, settings, paceOf(settings, 0.5)),
        async workers() {
          const byWork = await sweep(workload, doublingsTo(workers), paceOf(settings, 0.2));
          return [summarySection(byWork), workersSection(workload, byWork)];
        },
        cores: () => predictCores(workload, cores, paceOf(settings, 0.1)),
        bandwidth: () => measureBandwidth(trip.forest, workers, paceOf(settings, 0.015)),
        latency: () => measureLatency(workload, workers, paceOf(settings, 0.03)),
        ...(training && {
          memory: () => measureMemory(training, trip, settings),
          floats: () => measureFloats(training, trip, paceOf(settings, 0.05)),
          isa: () => measureInstructionSets(training, trip, paceOf(settings, 0.05)),
          rows: () => measureRowGrowth(quick, paceOf(settings, 0.05)),
        }),
      },
    };
  },
};
