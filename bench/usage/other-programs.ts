/** How much of the machine went to other programs, and to other guests of its host. Only Linux tells. */
import { readdirSync } from 'node:fs';
import { sum } from 'simple-statistics';
import { readProc } from './threads.js';

/** The clock ticks of this process and its children, living or not. */
function ownTicks(): number {
  const ticksOf = (pid: string): number => {
    // The fields follow the program's name, which may hold spaces.
    const fields =
      readProc(`${pid}/stat`)
        ?.replace(/^.*\) /s, '')
        .split(' ')
        .map(Number) ?? [];
    const isOwn = Number(pid) === process.pid || fields[1] === process.pid;
    return isOwn ? sum(fields.slice(11, 15)) : 0;
  };
  return sum(
    readdirSync('/proc')
      .filter((name) => /^\d+$/.test(name))
      .map(ticksOf),
  );
}

function ticks(): { all: number; others: number } {
  const fields = readProc('stat')?.split(/\s+/, 9).slice(1).map(Number);
  if (fields === undefined) return { all: 0, others: 0 };
  const [idle, waiting] = [fields[3]!, fields[4]!];
  return { all: sum(fields), others: sum(fields) - idle - waiting - ownTicks() };
}

/** Fewer ticks than this are too coarse to judge by. */
const LEAST_TICKS = 100;

/** Starts to count. The function that it gives tells the others' share of all cores since then. */
export function watchOtherPrograms(): () => number {
  const before = ticks();
  return () => {
    const after = ticks();
    return Math.max(0, after.others - before.others) / Math.max(after.all - before.all, LEAST_TICKS);
  };
}
