/** Checks that another library's tree is a tree, and puts its nodes in our order. */
import { EforestError } from '../../errors.js';
import { MAX_IMPORTED_LEAVES } from '../trees/imported.js';
import type { LibraryTree } from './library-forest.js';

export interface PreorderTree {
  source: LibraryTree;
  /** The places of its inner nodes, in preorder. */
  inner: Int32Array;
  /** For each of those. */
  leftLeaves: Int32Array;
  /** What the library calls each leaf, from the left. */
  numbers: Int32Array;
}

export function inPreorder(source: LibraryTree, tree: number, columns: number): PreorderTree {
  const { left, right, column, cut, sets, firstLeaf } = source;
  const refuse = (fault: string): EforestError =>
    new EforestError('BAD_FOREST', `Tree ${tree} ${fault}, so the file is damaged. Save the model again.`);
  if (left.length > 2 * MAX_IMPORTED_LEAVES)
    throw new EforestError('LIMIT', `Tree ${tree} has over 2^28 leaves.`);

  const reached = new Uint8Array(left.length);
  const leavesBefore = new Int32Array(left.length);
  const inner: number[] = [];
  const numbers: number[] = [];
  for (const stack = [0]; stack.length > 0; ) {
    const node = stack.pop()!;
    if (!(node >= 0 && node < left.length)) throw refuse(`leads to node ${node}, which it does not have`);
    if (reached[node]) throw refuse(`has a cycle, or two ways to node ${node}`);
    reached[node] = 1;
    leavesBefore[node] = numbers.length;
    if (left[node] === -1) {
      if (node < firstLeaf) throw refuse(`has no children at node ${node}`);
      numbers.push(node - firstLeaf);
      continue;
    }
    if (!(column[node]! >= 0 && column[node]! < columns)) {
      throw refuse(`tests column ${column[node]} at node ${node}, but the forest has ${columns}`);
    }
    if (!sets.has(node) && Number.isNaN(cut[node])) throw refuse(`has no threshold at node ${node}`);
    inner.push(node);
    stack.push(right[node]!, left[node]!);
  }
  return {
    source,
    inner: Int32Array.from(inner),
    leftLeaves: Int32Array.from(inner).map((node) => leavesBefore[right[node]!]! - leavesBefore[node]!),
    numbers: Int32Array.from(numbers),
  };
}
