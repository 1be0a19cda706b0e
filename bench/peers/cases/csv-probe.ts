/** Reads one file in a process of its own, so that its peak memory is that of the reading. */
import { read } from '../../../src/index.js';
import { now } from '../../measure.js';

const SAMPLE_MS = 2;

// Sampled, because the kernel's own peak starts from that of the parent process.
let peakBytes = 0;
const sample = (): void => {
  peakBytes = Math.max(peakBytes, process.memoryUsage.rss());
};
setInterval(sample, SAMPLE_MS).unref();

const start = now();
const { shape } = await read(process.argv[2]!);
const seconds = now() - start;
sample();
console.log(JSON.stringify({ seconds, shape, peakBytes }));
