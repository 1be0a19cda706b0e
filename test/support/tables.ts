/** Made-up tables, saved as files and read as training would read them. */
import { writeFileSync } from 'node:fs';
import { toTrainingRows } from '#src/data/infer/conform.js';
import { read } from '#src/index.js';

export const linesOf = (count, lineAt) =>
  Array.from({ length: count }, (_, row) => `${lineAt(row)}\n`).join('');

/** Two decimals from 9 to 12, and whole numbers from 20 to 56. Neither comes in order. */
export const fractionAt = (row) => (9.13 + ((row * 37) % 290) / 100).toFixed(2);
export const countAt = (row) => 20 + ((row * 23 + 11) % 37);

export const kindsOf = ({ columns }) => Object.fromEntries(columns.map(({ name, kind }) => [name, kind]));
export const codesOf = (warnings) => warnings.map(({ code }) => code);

/** Without a schema, the warnings are those of training too. */
export async function outcomeOf(path, options = {}) {
  const warnings = [];
  const given = { ...options, onWarning: (warning) => warnings.push(warning) };
  const table = await read(path, given);
  const schema = options.schema ?? toTrainingRows(table, given).schema;
  return { table, schema, warnings, records: table.records(), kinds: kindsOf(table) };
}

/** Takes the paths of a scratch folder. */
export const textReader =
  (at) =>
  (text, options = {}, name = 'a.csv') => {
    writeFileSync(at(name), text);
    return outcomeOf(at(name), options);
  };
