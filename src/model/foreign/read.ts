import type { ForeignForest, ForeignOptions } from './forest.js';

export declare function readForeignForest(path: string, options: ForeignOptions): Promise<ForeignForest>;
