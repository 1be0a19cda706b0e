export { type ReadBatchesOptions, type ReadOptions, read, readBatches } from './read.js';
export { write, writeBatches } from './write.js';
