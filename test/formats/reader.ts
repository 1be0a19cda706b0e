/** A reader that knows only what docs/model-file.md says. It shares no code with the product. */
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { crc32 } from 'node:zlib';

const MILLISECONDS = { day: 86_400_000, second: 1000, millisecond: 1 };
const FINGERPRINTED = {
  own: ['domain', 'binCount', 'missingRows', 'lowest', 'highest', 'scale', 'cutStart', 'cuts'],
  general: ['cutStart', 'cuts', 'sets', 'sentinelBin'],
};

function readMark(mark) {
  assert.equal(mark.toString('latin1', 0, 8), '\x89eforest');
  assert([1, 2, 3].includes(mark.readUInt32LE(16)));
  assert.equal(mark.readUInt32LE(20), crc32(mark.subarray(0, 20)));
  return Number(mark.readBigUInt64LE(8));
}

function readCatalogue(catalogue) {
  const sections = {};
  for (let at = 0; at < catalogue.length; ) {
    const length = Number(catalogue.readBigUInt64LE(at + 24));
    const end = at + 32 + 8 * Math.ceil(length / 8);
    assert.equal(catalogue.readUInt32LE(at), crc32(catalogue.subarray(at + 4, end)));
    const name = catalogue.toString('latin1', at + 4, at + 24).replace(/\0+$/, '');
    sections[name] = catalogue.subarray(at + 32, at + 32 + length);
    at = end;
  }
  return sections;
}

/** The sections, and all that lies where the trees do. */
export function readParts(bytes) {
  const head = 24 + readMark(bytes.subarray(0, 24));
  assert(bytes.subarray(0, 24).equals(bytes.subarray(-24)));
  assert(bytes.subarray(24, head).equals(bytes.subarray(-head, -24)));
  assert(bytes.subarray(head, head + 4096).every((byte) => byte === 0));
  const { predictorBytes, ...catalogue } = readCatalogue(bytes.subarray(24, head));
  const treesEnd = bytes.length - head - (predictorBytes?.readDoubleLE() ?? 0);
  return {
    sections: { ...catalogue, ...readCatalogue(bytes.subarray(treesEnd, -head)) },
    nodes: bytes.subarray(head + 4096, treesEnd),
  };
}

const arrayOf = (Type, content) => [...new Type(Uint8Array.from(content).buffer)];

const [Whole, Real] = [Uint32Array, Float64Array];
/** For each array that may be stored in a narrower type: its own type, and what it has an entry for. */
const NARROWED = {
  binCount: [Whole, 'domain'],
  missingRows: [Whole, 'domain'],
  lowest: [Real, 'domain'],
  highest: [Real, 'domain'],
  scale: [Real, 'domain'],
  cuts: [Real, 'cutStart'],
  tallyStep: [Whole, 'tallyStart'],
  tallyRows: [Whole, 'tallyStart'],
  tallyMean: [Real, 'tallyStart'],
};

/** The sections, with each array in its own type. */
export function widen(sections) {
  const wide = Object.entries(NARROWED).map(([name, [Type, each]]) => {
    const count = each === 'domain' ? sections.domain.length : arrayOf(Whole, sections[each]).at(-1);
    const stored = { 1: Uint8Array, 2: Uint16Array, 4: Type === Real ? Float32Array : Whole };
    const values = arrayOf(stored[sections[name].length / count] ?? Type, sections[name]);
    return [name, Buffer.from(Type.from(values).buffer)];
  });
  return { ...sections, ...Object.fromEntries(wide) };
}

function readColumns(sections) {
  const [binCount, missingRows, cutStart, tallyStart, step, rows] = [
    'binCount',
    'missingRows',
    'cutStart',
    'tallyStart',
    'tallyStep',
    'tallyRows',
  ].map((name) => arrayOf(Whole, sections[name]));
  const [lowest, highest, scale, cuts, mean] = ['lowest', 'highest', 'scale', 'cuts', 'tallyMean'].map(
    (name) => arrayOf(Real, sections[name]),
  );
  const tallies = step.map((_, i) => ({ step: step[i], rows: rows[i], mean: mean[i] }));
  return binCount.map((bins, c) => {
    const gridCuts = Math.round(highest[c] * scale[c]) - Math.round(lowest[c] * scale[c]);
    const gridCut = (_, k) => (Math.round(lowest[c] * scale[c]) + k + 0.5) / scale[c];
    const own =
      scale[c] > 0 ? Array.from({ length: gridCuts }, gridCut) : cuts.slice(cutStart[c], cutStart[c + 1]);
    const firstBin = bins - own.length - 1;
    assert(firstBin === 1 || (firstBin === 0 && missingRows[c] === 0));
    return {
      cuts: own,
      firstBin,
      missingRows: missingRows[c],
      tallies: tallies.slice(tallyStart[c], tallyStart[c + 1]),
    };
  });
}

/** A narrow tree's nodes in the wide layout. */
function widenTree(words, leaves) {
  const [cutBits, testBits] = [words.readUInt16LE(0), words.readUInt16LE(2)];
  const records = Buffer.alloc(8 * (leaves - 1));
  const wordOfNode = [];
  let at = 1;
  for (let node = 0; node < leaves - 1; node++) {
    wordOfNode.push(at);
    const word = words.readUInt32LE(4 * at);
    const isLong = word >>> testBits === 0;
    const left = isLong ? words.readUInt32LE(4 * at + 4) : word >>> testBits;
    const [cut, column] = [word % 2 ** cutBits, (word % 2 ** testBits) >>> cutBits];
    records.writeBigUInt64LE(BigInt(cut) | (BigInt(column) << 16n) | (BigInt(left) << 34n), 8 * node);
    at += isLong ? 3 : 1;
  }
  assert.equal(words.length, 8 * Math.ceil(at / 2));
  wordOfNode.push(at);
  let longNodes = 0;
  for (const [node, word] of wordOfNode.slice(0, -1).entries()) {
    if (wordOfNode[node + 1] === word + 1) continue;
    const [left, distance] = [1, 2].map((next) => words.readUInt32LE(4 * (word + next)));
    assert.equal(word + distance, wordOfNode[node + left]);
    longNodes++;
  }
  return { records, longNodes };
}

/** Each tree's `records` are wide, however it is stored. */
function readTrees(sections, nodes, method) {
  let end = 0;
  const trees = arrayOf(Whole, sections.leaves).map((leaves, tree) => {
    const wideBytes = method === 'imported' ? 16 * leaves : 8 * Math.max(leaves - 1, 0);
    const stored = nodes.subarray(
      end,
      end + (sections.treeWords ? 8 * sections.treeWords.readUInt32LE(4 * tree) : wideBytes),
    );
    end += stored.length;
    assert.equal(crc32(stored), sections.checksums.readUInt32LE(4 * tree));
    const isNarrow = method !== 'oblivious' && stored.length < wideBytes;
    return {
      leaves,
      bytes: stored.length,
      isNarrow,
      ...(isNarrow ? widenTree(stored, leaves) : { records: stored }),
    };
  });
  assert.equal(end, nodes.length);
  return trees;
}

export function unpack(content) {
  const [count, values] = [content.readUInt32LE(0), []];
  for (let at = 4; values.length < count; ) {
    const [exponent, bits, least] = [content.readInt8(at), content[at + 1], content.readInt32LE(at + 2)];
    const length = Math.min(256, count - values.length);
    const bitAt = (place) => (content[at + 6 + (place >> 3)] >> (place & 7)) & 1;
    for (let i = 0; i < length; i++) {
      let number = 0;
      for (let bit = 0; bit < bits; bit++) number += bitAt(i * bits + bit) * 2 ** bit;
      values.push((least + number) * 2 ** exponent);
    }
    at += 6 + Math.ceil((length * bits) / 8);
  }
  return values;
}

const ROTATION = {
  columnCentres: Real,
  columnScales: Real,
  blockSizes: Whole,
  blockSlots: Whole,
  blockWeights: Float32Array,
  componentSlots: Whole,
  componentSteps: Float32Array,
};

/** Its arrays, and the sections of its components under the names that columns have. */
function readRotation(sections) {
  const arrays = Object.entries(ROTATION).map(([name, Type]) => [
    name,
    sections[name] ? arrayOf(Type, sections[name]) : unpack(sections[`${name}Packed`]),
  ]);
  const own = Object.entries(sections).flatMap(([name, content]) =>
    name.startsWith('rotated.') ? [[name.slice(8), content]] : [],
  );
  const components = widen(Object.fromEntries(own));
  return { ...Object.fromEntries(arrays), sections: components, columns: readColumns(components) };
}

function rotate(
  { columnCentres, columnScales, blockSizes, blockSlots, blockWeights, componentSlots, componentSteps },
  values,
) {
  const slots = values.map((value, c) =>
    Math.fround(value * columnScales[c] - columnCentres[c] * columnScales[c]),
  );
  for (
    let block = 0, slot = 0, weight = 0;
    block < blockSizes.length;
    slot += blockSizes[block], block += 2
  ) {
    const own = blockSlots.slice(slot, slot + blockSizes[block]);
    const inputs = own.map((at) => slots[at]);
    for (const at of own.slice(0, blockSizes[block + 1]))
      slots[at] = inputs.reduce(
        (sum, input) => Math.fround(sum + Math.fround(input * blockWeights[weight++])),
        0,
      );
  }
  return componentSlots.map((slot, k) => {
    const steps = Math.min(Math.max(slots[slot] / componentSteps[k], -32_767), 32_767);
    return Math.abs(steps % 1) === 0.5 ? 2 * Math.round(steps / 2) : Math.round(steps);
  });
}

export function readModel(bytes) {
  const parts = readParts(bytes);
  const sections = widen(parts.sections);
  const rotation = sections.blockSizes && readRotation(sections);
  const about = JSON.parse(sections.about.toString('utf8'));
  const isGeneral = about.training.method === 'imported';
  const trees = readTrees(sections, parts.nodes, about.training.method);

  const hash = createHash('sha256');
  for (const [name, Type] of rotation ? Object.entries(ROTATION) : []) hash.update(Type.from(rotation[name]));
  for (const name of FINGERPRINTED[isGeneral ? 'general' : 'own'])
    hash.update((rotation?.sections ?? sections)[name]);
  hash.update(sections.leaves);
  hash.update(Whole.from(trees, ({ records }) => crc32(records)));
  if (trees.every(({ leaves }) => leaves > 0))
    assert.equal(hash.digest().toString('hex', 0, 16), about.fingerprint);
  const isOblivious = about.training.method === 'oblivious';
  return { about, isGeneral, isOblivious, sections, columns: readColumns(sections), rotation, trees };
}

function valuesOf({ about: { schema }, isOblivious }, row) {
  if (schema.kind === 'matrix') return row.flat(Infinity);
  return schema.columns.map(({ name, kind, labels, unit }) => {
    const cell = row[name];
    if (cell === null) return null;
    if (kind === 'category' && !labels.includes(cell)) return isOblivious ? null : labels.length;
    if (kind === 'category') return labels.indexOf(cell);
    return kind === 'date' ? Date.parse(cell) / MILLISECONDS[unit] : Number(cell);
  });
}

export const stepOf = ({ cuts }, value) => cuts.filter((cut) => cut < value).length;

function generalGoesRight({ sets, sentinelBin }, { cut: flags, column }, test, bin) {
  if (bin === 0) return (flags & 1) !== 0;
  if (bin === sentinelBin.readUInt32LE(4 * column)) return (flags & 2) !== 0;
  if ((flags & 4) === 0) return bin > test;
  return ((sets.readUInt32LE(4 * (test + Math.floor(bin / 32))) >>> (bin % 32)) & 1) === 1;
}

function walk({ isGeneral, sections }, { leaves, records }, bins) {
  let [i, n, rank] = [0, leaves, 0];
  while (n > 1) {
    const bits = records.readBigUInt64LE((isGeneral ? 16 : 8) * i);
    const node = { cut: Number(bits & 0xffffn), column: Number((bits >> 16n) & 0x3ffffn) };
    const left = Number(bits >> 34n);
    const goesRight = isGeneral
      ? generalGoesRight(sections, node, records.readUInt32LE(16 * i + 8), bins[node.column])
      : bins[node.column] > node.cut;
    [i, n, rank] = goesRight ? [i + left, n - left, rank + left] : [i + 1, left, rank];
  }
  return isGeneral ? records.readUInt32LE(16 * rank + 12) : rank;
}

/** Goes down an oblivious tree, and gives the leaf. `goesRight` is asked at each node, and told its right child's first leaf. */
export function descend({ leaves, records }, goesRight) {
  let [first, count, cut, way] = [0, leaves, 0, 0];
  for (let at = 0; at < records.length && count > 1; at += 8) {
    const high = records.readUInt32LE(at + 4);
    cut = ((high & 0x1000 ? cut : 0) + records.readUInt16LE(at + 2 * way)) % 65_536;
    const right = Math.floor(((count - 1) * ((high >>> (6 * way)) & 63)) / 64) + 1;
    way = Number(goesRight({ column: high >>> 13, cut }, first + count - right));
    [first, count] = way ? [first + count - right, right] : [first, count - right];
  }
  return first;
}

export function encodeRow(model, row) {
  const { rotation } = model;
  const values = valuesOf(model, row);
  const bins = (rotation ? rotate(rotation, values) : values).map((value, c) => {
    const column = (rotation ?? model).columns[c];
    return value === null ? 0 : stepOf(column, value) + (model.isGeneral ? 1 : column.firstBin);
  });
  return model.trees.map((tree) =>
    model.isOblivious ? descend(tree, ({ column, cut }) => bins[column] > cut) : walk(model, tree, bins),
  );
}
