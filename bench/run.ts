/** Runs a suite's cases, prints each as it ends, and writes the report. */

import { checkChoice } from '../src/errors.js';
import { createPool } from '../src/index.js';
import { duration, print, say } from '../src/terminal/output.js';
import { describeMachine } from './machine.js';
import { now } from './measure.js';
import { cautionsFor } from './report/cautions.js';
import { checkComparable, compareReports } from './report/compare.js';
import { prepareOutput, readReport, writeReport } from './report/files.js';
import { FORMAT, type Report, type Section } from './report/report.js';
import { factsOf, targetsTable } from './report/tables.js';
import { factsText, sectionText, tableText } from './report/text.js';
import { type Case, type Settings, Skipped, type Suite } from './suite.js';
import { watchOtherPrograms } from './usage/other-programs.js';

export interface RunOptions extends Partial<Settings> {
  only?: string[] | undefined;
  output?: string | undefined;
  compare?: string | undefined;
  /** Whether the figures are set against the project's own targets. */
  targets?: boolean | undefined;
}

const QUICK_MINUTES = 0.05;
/** A Knights Landing, on which the method's authors measured, and a large server. */
const CORES = { full: [68, 256], quick: [8] };

async function runCase(name: string, measure: Case): Promise<Section[]> {
  const othersShare = watchOtherPrograms();
  try {
    const sections = [await measure()].flat();
    // The first section sums up the others, and may be all that is read.
    const cautions = cautionsFor({ tables: sections.flatMap(({ tables }) => tables) }, othersShare());
    return [{ ...sections[0]!, cautions }, ...sections.slice(1)];
  } catch (error) {
    if (!(error instanceof Skipped)) throw error;
    return [{ title: name, skipped: error.message, notes: [], tables: [] }];
  }
}

export async function runSuite(suite: Suite, options: RunOptions): Promise<void> {
  const start = now();
  const date = new Date().toISOString().replace(/\.\d+/, '');
  const { quick = false, minutes = quick ? (suite.quickMinutes ?? QUICK_MINUTES) : suite.minutes } = options;
  const { cores = quick ? CORES.quick : CORES.full, targets: isJudged = true } = options;
  // A pool starts no thread before its first job. This one only settles the defaults.
  const { workers, isa } = createPool({ workers: options.workers });

  // Whatever can be refused is refused before the minutes are spent.
  const earlier = options.compare === undefined ? undefined : await readReport(options.compare);
  const stem = await prepareOutput(options.output ?? `reports/${suite.name}-${date.replaceAll(':', '')}`);
  say('Preparing the workload');
  const { workload, cases, close } = await suite.open({ ...options, workers, cores, minutes, quick });
  const names = (options.only ?? Object.keys(cases)).map((name) =>
    checkChoice('--only', name, Object.keys(cases)),
  );
  const machine = await describeMachine(workers, isa);
  const report: Report = { format: FORMAT, suite: suite.name, date, quick, workload, machine, sections: [] };
  if (earlier) checkComparable(earlier, report);

  const add = (section: Section): void => {
    report.sections.push(isJudged ? section : { ...section, targets: undefined });
    print(`\n${sectionText(section)}`);
  };
  print(factsText(factsOf(report)));
  for (const [place, name] of names.entries()) {
    say(`Measuring ${name} (${place + 1} of ${names.length}, at ${duration(now() - start)})`);
    for (const section of await runCase(name, cases[name]!)) add(section);
  }
  await close?.();
  if (earlier) add(compareReports(earlier, report));
  const targets = targetsTable(report);
  if (targets.rows.length > 0) print(`\n${tableText(targets)}`);
  await writeReport(stem, report);
  say(`\nWrote ${stem}.html and ${stem}.json after ${duration(now() - start)}.`);
}
