/** A report on disk: REPORT.json and REPORT.html. Either name, or the bare stem, stands for both. */
import { access, constants, mkdir, readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import Value from 'typebox/value';
import { EforestError } from '../../src/index.js';
import { naming, writeWhole } from '../../src/runtime/files.js';
import { Report } from './report.js';

const stemOf = (path: string): string => path.replace(/\.(html|json)$/i, '');

export const filesOfReport = (name: string): string[] => [`${stemOf(name)}.json`, `${stemOf(name)}.html`];

/** Makes the report's folder, and gives the stem. */
export async function prepareOutput(path: string): Promise<string> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await access(dirname(path), constants.W_OK);
  } catch (error) {
    throw naming(dirname(path), error);
  }
  return stemOf(path);
}

export async function writeReport(stem: string, report: Report): Promise<void> {
  await writeWhole(`${stem}.json`, (file) => file.writeFile(`${JSON.stringify(report, null, 1)}\n`));
  // Loaded last: the plotting library would enlarge the heap that is collected during the timing.
  const { reportHtml } = await import('./html.js');
  await writeWhole(`${stem}.html`, (file) => file.writeFile(reportHtml(report)));
}

export async function readReport(name: string): Promise<Report> {
  const path = `${stemOf(name)}.json`;
  try {
    const report: unknown = JSON.parse(await readFile(path, 'utf8'));
    if (Value.Check(Report, report)) return report;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw naming(path, error);
  }
  throw new EforestError('BAD_FORMAT', `${path}: It is not a report that this version's benchmark writes.`);
}
