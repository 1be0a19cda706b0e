/** A user's program, which check.sh compiles strictly against the installed package. */
import { type Codes, createPool, EforestError, type Forest, load, read, Table, train } from 'eforest';

function check(holds: boolean, what: string): asserts holds {
  if (!holds) throw new Error(`Expected ${what}.`);
}

const pool = createPool({ workers: 2 });
const rows = await read('rows.csv');
await (await train(rows, { trees: 100, pool })).save('program.eforest');
const forest: Forest = await load('program.eforest', { pool });
const codes: Codes = await forest.encode(rows);
const back = await forest.decode(codes, { value: 'mean' });
check(back instanceof Table, 'a table');
check(back.records()[8]?.b === 8, 'the rows back');

// @ts-expect-error This would compile if the types had decayed to `any`.
const failure: unknown = await forest.decode(codes, { value: 'best' }).catch((error: unknown) => error);
check(failure instanceof EforestError && failure.code === 'BAD_OPTION', 'a refusal');
await pool.close();
