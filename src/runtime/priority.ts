import { getPriority, setPriority } from 'node:os';

const NICER_BY = 10;
const NICEST = 19;

/** Lets the main thread go first when every core is busy. Only Linux has a priority for each thread. */
export function lowerPriority(): void {
  if (process.platform === 'linux') setPriority(Math.min(getPriority() + NICER_BY, NICEST));
}
