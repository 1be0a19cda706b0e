import { join } from 'node:path';
import { expect } from 'vitest';
import { read, Table, write } from '#src/index.js';
import { SHARED } from '../support/helpers.js';
import { startPython } from '../support/python.js';

const UNSEEN = '(unseen)';

/** A forest of a real library. Its rows are arrays of the library's own numbers, with NaN for missing. */
class Case {
  constructor(fields, ask) {
    Object.assign(this, fields, { ask });
  }

  path(name) {
    return join(this.folder, name);
  }

  async rows(part) {
    return arraysOf(await read(this.path(`${part}.npy`)));
  }

  /** As the library saved them: in its own type, and with one to three axes. */
  leaves(part) {
    return read(this.path(`${part}-leaves.npy`));
  }

  /** Rows as a user gives them: records with labels where the columns have names, else a matrix. */
  given(rows) {
    if (!this.names) return matrixOf(rows);
    const cellOf = (value, c) =>
      Number.isNaN(value) ? null : this.labels[c] ? (this.labels[c][value] ?? 'new') : value;
    return rows.map((row) => {
      const record = {};
      for (const [c, name] of this.names.entries()) record[name] = cellOf(row[c], c);
      return record;
    });
  }

  /** Goes by the labels that a user sees, so that one in a wrong place is noticed. */
  numbersOf(decoded) {
    expect(decoded instanceof Table).toBe(this.names !== null);
    expect(decoded.data).toBeInstanceOf(Float64Array);
    const hasLabels = Object.keys(this.labels).length > 0;
    return hasLabels ? this.numbersOfRecords(decoded.records()) : arraysOf(decoded);
  }

  numbersOfRecords(records) {
    const numberOf = (cell, c) => {
      if (cell === null) return Number.NaN;
      if (!this.labels[c]) return cell;
      const place = cell === UNSEEN ? this.labels[c].length : this.labels[c].indexOf(String(cell));
      if (place < 0) throw new Error(`${cell} is no label of ${this.names[c]}.`);
      return place;
    };
    return records.map((record) => Object.values(record).map(numberOf));
  }

  /** Asks the library. */
  async leavesOf(rows) {
    const [input, output] = [this.path('asked.npy'), this.path('answer.npy')];
    await write(input, matrixOf(rows));
    await this.ask({ call: 'leaves', name: this.name, rows: input, output });
    return read(output);
  }
}

function matrixOf(rows) {
  const width = rows[0].length;
  const data = new Float64Array(rows.length * width);
  for (const [place, row] of rows.entries()) data.set(row, place * width);
  return { data, shape: [rows.length, width] };
}

/** Views, since copying every row would take most of the tests' time. */
const arraysOf = ({ data, shape: [rows, width] }) =>
  Array.from({ length: rows }, (_, row) => data.subarray(row * width, (row + 1) * width));

/** Trains every forest, and saves it in `folder` beside the files that must be refused. */
export async function prepareCases(folder) {
  const ask = startPython(join(import.meta.dirname, 'oracle.py'));
  const { cases } = await ask({ call: 'prepare', folder, tables: join(SHARED, 'tabular') });
  return cases.map((fields) => new Case(fields, ask));
}

/** Names the first row that differs, since its cells tell which rule was broken. */
export function expectLeaves(actual, expected, rows, note = '') {
  expect([actual.shape[0], actual.data.length]).toEqual([expected.shape[0], expected.data.length]);
  const trees = expected.data.length / expected.shape[0];
  const at = actual.data.findIndex((leaf, i) => Number(leaf) !== Number(expected.data[i]));
  const row = Math.floor(at / trees);
  const where = `${note} tree ${at % trees}, row ${row}: ${rows[row]?.join(', ')}`;
  expect(Number(actual.data[at]), where).toBe(Number(expected.data[at]));
}
