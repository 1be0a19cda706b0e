/** The words and numbers that the terminal and the HTML page have in common. */
import { counted, inBytes } from '../../src/wording.js';
import type { Figure, Machine, Report, Table, Target } from './report.js';

export type Fact = [name: string, value: string];

export const numberText = (value: number): string =>
  value.toLocaleString('en-US', { maximumSignificantDigits: 3 });

export const withUnit = (value: number, unit = ''): string =>
  `${numberText(value)}${/^\w/.test(unit) ? ' ' : ''}${unit}`;

export const spreadText = ({ low, high }: Figure): string =>
  low === undefined || high === undefined || low === high ? '' : `(${numberText(low)}–${numberText(high)})`;

export function machineText({ processor, sockets, cores, threads }: Machine): string {
  return `${processor}: ${counted(sockets, 'socket')}, ${counted(cores, 'core')}, ${counted(threads, 'thread')}`;
}

export function factsOf({ date, quick, workload, machine }: Report): Fact[] {
  const quota = machine.quota === null ? 'no quota' : `a quota of ${counted(machine.quota, 'core')}`;
  const versions = Object.entries(machine.versions).map((entry) => entry.join(' '));
  const facts: Fact[] = [
    ['workload', `${workload.description} (${workload.id})`],
    ['processor', machineText(machine)],
    ['allowed', `${counted(machine.allowedThreads, 'thread')}, ${quota}`],
    ['used', `at most ${counted(machine.workers, 'worker')}, instruction set ${machine.isa}`],
    ['system', `${machine.system}, ${inBytes(machine.memoryBytes)} of memory`],
    ['versions', versions.join(', ')],
    ['date', date],
    ['figures', 'medians, with the least and greatest in brackets'],
  ];
  return quick ? [...facts, ['quick run', 'it was short and had few rows, so its figures are rough']] : facts;
}

export function verdictOf({ measured, better, must, aim }: Target): string {
  const reaches = (goal: number): boolean =>
    better === 'higher' ? measured.value >= goal : measured.value <= goal;
  if (!reaches(must)) return 'missed';
  return aim !== undefined && reaches(aim) ? 'aim reached' : 'reached';
}

export function targetsTable({ sections, quick }: Report): Table {
  const rowOf = (target: Target): string[] => {
    const { name, measured, unit, better, must, aim } = target;
    const goal = (value: number): string => `${better === 'higher' ? '≥' : '≤'} ${withUnit(value, unit)}`;
    const figures = [withUnit(measured.value, unit), spreadText(measured)];
    return [
      name,
      ...figures,
      goal(must),
      aim === undefined ? '' : goal(aim),
      quick ? 'not judged' : verdictOf(target),
    ];
  };
  return {
    title: 'Targets',
    columns: ['target', 'measured', 'spread', 'must reach', 'aim', 'verdict'].map((title) => ({ title })),
    rows: sections.flatMap(({ targets = [] }) => targets.map(rowOf)),
  };
}
