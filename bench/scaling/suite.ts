/** The suite that the package ships as `eforest bench`. It needs nothing else. */
import { paceOf, type Suite } from '../suite.js';
import { loadWorkload } from '../workload.js';
import { measureLatency } from './latency.js';
import { measureMemory } from './memory.js';
import { measureRowGrowth } from './rows.js';
import { measureSerialShare } from './serial.js';
import { measureFloats, measureInstructionSets } from './variants.js';
import { measureWorkers } from './workers.js';

export const scaling: Suite = {
  name: 'scaling',
  minutes: 2,
  async open(settings) {
    const workload = await loadWorkload(settings);
    const { workers, quick } = settings;
    return {
      workload: workload.identity,
      cases: {
        workers: () => measureWorkers(workload, workers, paceOf(settings, 0.4)),
        serial: () => measureSerialShare(workload, workers, paceOf(settings, 0.1)),
        latency: () => measureLatency(workload, workers, paceOf(settings, 0.07)),
        memory: () => measureMemory(workload, workers, quick),
        floats: () => measureFloats(workload, paceOf(settings, 0.1)),
        isa: () => measureInstructionSets(workload, paceOf(settings, 0.1)),
        rows: () => measureRowGrowth(quick, paceOf(settings, 0.1)),
      },
    };
  },
};
