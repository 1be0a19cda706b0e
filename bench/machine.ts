/** What a reader needs to know of the machine to make sense of its figures. */
import { createRequire } from 'node:module';
import { availableParallelism, machine, release, totalmem, type } from 'node:os';
import { cpu } from 'systeminformation';
import { cpuQuota } from '../src/runtime/cores.js';
import type { Machine } from './report/report.js';

export async function describeMachine(workers: number, isa: string): Promise<Machine> {
  const { manufacturer, brand, speed, processors, physicalCores, cores } = await cpu();
  return {
    processor: `${manufacturer} ${brand}${speed ? `, ${speed} GHz` : ''}`,
    sockets: processors,
    cores: physicalCores,
    threads: cores,
    allowedThreads: availableParallelism(),
    quota: cpuQuota() ?? null,
    memoryBytes: totalmem(),
    workers,
    isa,
    system: `${type()} ${release()} ${machine()}`,
    versions: {
      eforest: createRequire(import.meta.url)('eforest/package.json').version,
      Node: process.versions.node,
    },
  };
}
