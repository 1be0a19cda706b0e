/** A long CSV file to CSV, through the command. */
import { join } from 'node:path';
import { grouped } from '../../src/wording.js';
import { withFolder } from '../data.js';
import type { Pace } from '../measure.js';
import { MIXED_COLUMNS, writeMixedTable } from '../mixed-table.js';
import type { Section } from '../report/report.js';
import { type Settings, sizeFor } from '../suite.js';
import { runCommand } from '../usage/command.js';
import { predictCommand } from './commands.js';
import { busiestThreadSection } from './sections.js';

const ROWS = 400_000;
const TRAINING_ROWS = 50_000;
const TINY_ROWS = 10;
const TREES = 100;

export function measureCsv(
  verb: 'encode' | 'decode' | 'score',
  settings: Settings,
  pace: Pace,
): Promise<Section> {
  const { workers, cores } = settings;
  const rows = sizeFor(settings, ROWS);
  return withFolder(async (folder) => {
    const path = (name: string): string => join(folder, name);
    const model = path('model.eforest');
    const training = await writeMixedTable(path('training.csv'), sizeFor(settings, TRAINING_ROWS), 1);
    await runCommand(['train', training, '--trees', `${TREES}`, '-o', model], workers);
    const argsFor = async (count: number): Promise<string[]> => {
      const [table, codes] = [
        await writeMixedTable(path(`${count}.csv`), count, 2),
        path(`${count}-codes.csv`),
      ];
      if (verb === 'decode') await runCommand(['encode', model, table, '-o', codes], workers);
      return [verb, model, verb === 'decode' ? codes : table, '-o', path('output.csv')];
    };
    const name = `${verb} a CSV file of ${grouped(rows)} × ${MIXED_COLUMNS}`;
    const job = { name, whole: await argsFor(rows), tiny: await argsFor(TINY_ROWS) };
    return busiestThreadSection(
      `CSV to CSV, with ${TREES} trees: ${verb}`,
      await predictCommand(job, cores[0]!, pace),
    );
  });
}
