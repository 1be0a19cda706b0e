import type { Binning } from '../../model/parts/binning.js';
import { native, type TreeRun } from '../native.js';

/** What was done to one code. */
export interface Repair {
  row: number;
  /** The trees whose entries were set aside. */
  trees: number[];
  /** Whether too few entries agreed to trust any, so that all were set aside. */
  beyondRepair: boolean;
}

/** Noise has a few entries that agree by chance, but not this share of them. */
const LEAST_AGREEING = 1 / 3;

export function repair(
  call: TreeRun &
    Binning & { rows: number; firstRow: number; mended: Uint8Array | Uint16Array | Uint32Array },
): Repair[] {
  const { rows, trees, lost, mended } = call;
  const setAside = new Uint8Array(rows * trees);
  native().repair({ ...call, setAside });
  const repairs: Repair[] = [];
  for (let row = 0; row < rows; row++) {
    const code = mended.subarray(row * trees, (row + 1) * trees);
    const [wrong, kept]: [number[], number[]] = [[], []];
    for (let tree = 0; tree < trees; tree++) {
      if (setAside[row * trees + tree] === 1) wrong.push(tree);
      else if (code[tree] !== lost) kept.push(tree);
    }
    if (wrong.length === 0) continue;
    const beyondRepair = kept.length < Math.max(2, LEAST_AGREEING * (kept.length + wrong.length));
    if (beyondRepair) code.fill(lost);
    const all = beyondRepair ? [...wrong, ...kept].sort((a, b) => a - b) : wrong;
    repairs.push({ row: call.firstRow + row, trees: all, beyondRepair });
  }
  return repairs;
}
