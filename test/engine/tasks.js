/** Tasks that try the pool itself. This is JavaScript because workers import it. */
import { EforestError } from '#src/errors.js';
import { defineTask } from '#src/pool/task.js';
import { addon } from '#src/runtime/addon.js';

/** Counts each unit's visits, and sums what the job's own memory holds there. */
export const visit = defineTask(import.meta.url, 'visit', ({ visits, cells, weights }, { begin, end }) => {
  let sum = 0;
  for (let at = begin; at < end; at++) {
    Atomics.add(visits, at, 1);
    sum += cells[at] * weights.factor[0];
  }
  return begin % 3 === 0 ? undefined : sum;
});

export const failFrom = defineTask(import.meta.url, 'failFrom', (first, { begin }) => {
  if (begin >= first) throw new EforestError('BAD_VALUE', `tile ${begin}`);
});

/** `state` counts the tiles that have started and ended, and lets them end once its last number is set. */
export const hold = defineTask(import.meta.url, 'hold', (state) => {
  Atomics.add(state, 0, 1);
  try {
    while (Atomics.wait(state, 2, 0, 2) === 'timed-out') addon().checkStop({});
  } finally {
    Atomics.add(state, 1, 1);
  }
});

export const die = defineTask(import.meta.url, 'die', () => process.exit(1));
