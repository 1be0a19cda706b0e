/**
 * A naive forest, read from a model file as docs/model-file.md describes it. It works on values and
 * float64 cuts, one row and one node at a time, and shares no code with the product.
 */
import { readFileSync } from 'node:fs';
import { readModel } from '../formats/reader.js';

export function readSections(bytes) {
  const sections = {};
  const end = 24 + Number(bytes.readBigUInt64LE(8));
  for (let at = 24; at < end; ) {
    const name = bytes.toString('latin1', at + 4, at + 24).replaceAll('\0', '');
    const length = Number(bytes.readBigUInt64LE(at + 24));
    sections[name] = { at, start: at + 32, length };
    at += 32 + Math.ceil(length / 8) * 8;
  }
  return { sections, treesStart: end + 4096 };
}

/** The cut that parts missing from present values lies below all numbers. */
function columnOf({ cuts, missingRows }) {
  const hasMissing = missingRows > 0;
  const all = hasMissing ? [-Infinity, ...cuts] : cuts;
  return { bins: all.length + 1, hasMissing, cutAbove: (bin) => all[bin] };
}

export class ReferenceForest {
  constructor(path) {
    const { columns, trees } = readModel(readFileSync(path));
    this.columns = columns.map(columnOf);
    this.trees = trees.map(({ leaves: leafCount, records }) => {
      let at = 0;
      const root = { size: leafCount };
      const leaves = [];
      for (const stack = [root]; stack.length > 0; ) {
        const node = stack.pop();
        if (node.size <= 1) {
          node.leaf = leaves.push(node) - 1;
          continue;
        }
        const bits = records.readBigUInt64LE(at);
        at += 8;
        node.bin = Number(bits & 0xffffn);
        node.column = Number((bits >> 16n) & 0x3ffffn);
        node.cut = this.columns[node.column].cutAbove(node.bin);
        node.left = { size: Number(bits >> 34n), parent: node };
        node.right = { size: node.size - node.left.size, parent: node };
        stack.push(node.right, node.left);
      }
      return { root, leaves };
    });
  }

  encode(row) {
    return this.trees.map(({ root }) => {
      let node = root;
      while (node.left) node = row[node.column] > node.cut ? node.right : node.left;
      return node.leaf;
    });
  }

  /** For each column, the nodes whose cuts are its sides: `above` and `atMost`, where it has them. */
  box(code) {
    const box = this.columns.map(() => ({}));
    for (const [tree, { leaves }] of this.trees.entries()) {
      for (let node = leaves[code[tree]]; node?.parent; node = node.parent) {
        const fork = node.parent;
        const sides = box[fork.column];
        if (node === fork.left && !(sides.atMost?.cut <= fork.cut)) sides.atMost = fork;
        if (node === fork.right && !(sides.above?.cut >= fork.cut)) sides.above = fork;
      }
    }
    return box;
  }
}

export const holds = ({ above, atMost }, value) => (!above || value > above.cut) && !(value > atMost?.cut);
