/** The comparisons on generated tables, whose shapes are unlike images. */
import { rowCount, shownShape } from '../../../src/data/rows/matrix.js';
import type { Matrix } from '../../../src/index.js';
import { SPARSE_SHARE, sparseTable, tallTable } from '../../data.js';
import { roundTripOf } from '../../jobs.js';
import type { Section } from '../../report/report.js';
import type { GoalName } from '../../targets.js';
import {
  type Batches,
  compareCoding,
  compareGrowing,
  comparisonSection,
  type Growth,
} from '../comparison.js';
import type { Setup } from '../setup.js';

const SPARSE_COLUMNS = 5000;

interface Shape extends Pick<Growth, 'name' | 'rows' | 'trees' | 'compressed'> {
  title: string;
  test: Matrix;
  goals: { grow: GoalName; encode: GoalName };
}

/** The peer encodes with the trees of its timed runs, since more would take minutes to grow. */
async function growAndEncode({ peer, one, all, pace }: Setup, shape: Shape): Promise<Section> {
  const { title, name, test, goals, compressed } = shape;
  const growth = { ...shape, name: `grow random trees on ${name}`, goal: goals.grow, keep: true };
  const grown = await compareGrowing(growth, peer, one, pace(0.7));
  await peer.load('test', test, { compressed });
  const batches: Batches = {
    trip: await roundTripOf(grown.forest, test, all),
    rows: rowCount(test),
    sides: [{ name: `encode ${name}`, coding: 'encode', goal: goals.encode }],
  };
  return comparisonSection(title, peer, [grown, ...(await compareCoding(batches, peer, one, pace(0.3)))]);
}

export function compareOnTall(setup: Setup): Promise<Section> {
  const { size } = setup;
  const rows = tallTable(size(1_000_000), 1);
  return growAndEncode(setup, {
    title: `A tall table: ${shownShape(rows.shape)} floats`,
    name: 'the tall table',
    rows,
    test: tallTable(size(100_000), 2),
    trees: { ours: size(150), theirs: 1 },
    goals: { grow: 'growTall', encode: 'encodeTall' },
  });
}

export async function compareOnSparse(setup: Setup): Promise<Section> {
  const { size } = setup;
  const rows = sparseTable(size(10_000), SPARSE_COLUMNS, 1);
  const section = await growAndEncode(setup, {
    title: `A wide sparse table: ${shownShape(rows.shape)} floats, ${100 * SPARSE_SHARE}% not zero`,
    name: 'the sparse table',
    rows,
    test: sparseTable(size(10_000), SPARSE_COLUMNS, 2),
    compressed: true,
    trees: { ours: size(500), theirs: size(20) },
    goals: { grow: 'growSparse', encode: 'encodeSparse' },
  });
  section.notes.push(
    'eforest gets the table dense. The peer gets it as CSC to grow on, and as CSR to encode.',
  );
  return section;
}
