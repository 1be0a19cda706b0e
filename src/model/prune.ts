/** Scoring stops at a node that holds few of the sampled rows, so nothing below one need be kept. */
import { viewAs } from '../runtime/dtype.js';
import { eachTree, NODE_BYTES, writeNode } from './model.js';
import { type Scorer, treesOf } from './parts/scorer.js';

/** As kSmallNode in native/core/analyse/score.cpp. */
const SMALL_NODE = 32;

type CountedTrees = Pick<Scorer, 'scorerLeaves' | 'scorerNodes' | 'rowsBeforeLeaf'>;

/** The nodes that scoring can reach, in preorder. Each parts the leaves from `first` on at `middle`. */
function reachable(tree: DataView, rowsBefore: Uint32Array) {
  const leaves = rowsBefore.length - 1;
  const small = Math.floor(rowsBefore[leaves]! / SMALL_NODE);
  const found = [];
  for (const waiting = [{ node: 0, first: 0, end: leaves }]; waiting.length > 0; ) {
    const { node, first, end } = waiting.pop()!;
    if (end - first === 1 || rowsBefore[end]! - rowsBefore[first]! <= small) continue;
    const [low, high] = [
      tree.getUint32(node * NODE_BYTES, true),
      tree.getUint32(node * NODE_BYTES + 4, true),
    ];
    const middle = first + (high >>> 2);
    found.push({ column: (low >>> 16) | ((high & 3) << 16), cut: low & 0xffff, first, middle });
    waiting.push({ node: node + middle - first, first: middle, end }, { node: node + 1, first, end: middle });
  }
  return found;
}

export function pruned(whole: CountedTrees): CountedTrees {
  const nodes = new DataView(new ArrayBuffer(whole.scorerNodes.byteLength));
  const leaves: number[] = [];
  const rowsBeforeLeaf: number[] = [];
  let [start, written] = [0, 0];
  for (const [index, tree] of eachTree(treesOf(whole)).entries()) {
    const rowsBefore = whole.rowsBeforeLeaf.subarray(start, start + whole.scorerLeaves[index]! + 1);
    start += rowsBefore.length;
    const kept = reachable(tree, rowsBefore);
    const edges = [0, ...kept.map(({ middle }) => middle), rowsBefore.length - 1].sort((a, b) => a - b);
    for (const { column, cut, first, middle } of kept)
      writeNode(nodes, NODE_BYTES * written++, column, cut, edges.indexOf(middle) - edges.indexOf(first));
    leaves.push(kept.length + 1);
    rowsBeforeLeaf.push(...edges.map((edge) => rowsBefore[edge]!));
  }
  return {
    scorerLeaves: Uint32Array.from(leaves),
    scorerNodes: viewAs('uint64', nodes.buffer, 0, written).slice(),
    rowsBeforeLeaf: Uint32Array.from(rowsBeforeLeaf),
  };
}
