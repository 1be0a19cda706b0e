import { join } from 'node:path';
import { expect } from 'vitest';
import { read, Table, write } from '#src/index.js';
import { rowsOf, SHARED } from '../support/helpers.js';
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
    return rowsOf(await read(this.path(`${part}.npy`)));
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
    return rows.map((row) => Object.fromEntries(row.map((value, c) => [this.names[c], cellOf(value, c)])));
  }

  /** Goes by the labels that a user sees, so that one in a wrong place is noticed. */
  numbersOf(decoded) {
    expect(decoded instanceof Table).toBe(this.names !== null);
    expect(decoded.data).toBeInstanceOf(Float64Array);
    return this.names ? this.numbersOfRecords(decoded.records()) : rowsOf(decoded);
  }

  numbersOfRecords(records) {
    const numberOf = (cell, c) => {
      if (cell === null) return Number.NaN;
      if (!this.labels[c]) return cell;
      const place = [...this.labels[c], UNSEEN].indexOf(String(cell));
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

const matrixOf = (rows) => ({ data: Float64Array.from(rows.flat()), shape: [rows.length, rows[0].length] });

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
