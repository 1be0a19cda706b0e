/**
 * The model file: mark, catalogue, spacer, trees, predictors, catalogue, mark. Either end can stand in for the
 * other, so a damaged block or a lost tail costs only what lies between. docs/model-file.md has the layout.
 */
import { type FileHandle, open, writeFile } from 'node:fs/promises';
import { EforestError } from '../../errors.js';
import { removeAbandoned, writeWhole } from '../../runtime/files.js';
import { allocateBytes, checkMemory, pieces } from '../../runtime/memory.js';
import { readAt } from '../../runtime/source.js';
import type { Model } from '../model.js';
import { PREDICTOR_ARRAYS } from '../parts/predictors.js';
import { ensure, invalid } from '../validity.js';
import { readArrays } from './arrays.js';
import { checkModel } from './check.js';
import { predictorArrays } from './scoring-sections.js';
import { checksum, packSections, type Sections, unpackSections } from './sections.js';
import { type Contents, READERS, type Reader, VERSION, writeSections } from './versions.js';

const MAGIC = Buffer.from('\x89eforest', 'latin1');
const MARK_BYTES = 24;
/** Keeps the two catalogues out of one block, however small the trees are. */
const SPACER_BYTES = 4096;

function writeMark(catalogueBytes: number): Buffer {
  const mark = Buffer.alloc(MARK_BYTES);
  MAGIC.copy(mark);
  mark.writeBigUInt64LE(BigInt(catalogueBytes), 8);
  mark.writeUInt32LE(VERSION, 16);
  mark.writeUInt32LE(checksum(mark.subarray(0, 20)), 20);
  return mark;
}

export async function saveModel(path: string, model: Model): Promise<void> {
  const predictors = packSections(new Map(predictorArrays(model)));
  const catalogue = packSections(
    writeSections(model).set('predictorBytes', Float64Array.of(predictors.byteLength)),
  );
  const mark = writeMark(catalogue.byteLength);
  const parts = [
    mark,
    catalogue,
    new Uint8Array(SPACER_BYTES),
    model.trees.nodes,
    predictors,
    catalogue,
    mark,
  ];
  await removeAbandoned(path);
  await writeWhole(path, (file) =>
    writeFile(
      file,
      parts.flatMap((part) => [...pieces(part)]),
    ),
  );
}

async function readBytes(file: FileHandle, start: number, length: number): Promise<DataView> {
  checkMemory(length, 'The model');
  const bytes = allocateBytes(length);
  await readAt(file, bytes, start);
  return bytes;
}

interface End {
  hasMagic: boolean;
  /** Absent if its mark is damaged. */
  copy?: { packed: DataView; read: Reader };
  /** Absent if its mark or its catalogue is. */
  sections?: Sections | undefined;
}

async function readEnd(file: FileHandle, size: number, end: 'head' | 'tail'): Promise<End> {
  const mark = Buffer.alloc(MARK_BYTES);
  await readAt(file, mark, end === 'head' ? 0 : Math.max(size - MARK_BYTES, 0));
  const hasMagic = mark.subarray(0, MAGIC.length).equals(MAGIC);
  if (!hasMagic || checksum(mark.subarray(0, 20)) !== mark.readUInt32LE(20)) return { hasMagic };
  const version = mark.readUInt32LE(16);
  const read = READERS.get(version);
  if (read === undefined) {
    if (version < VERSION) throw invalid(`no eforest has written format version ${version}`);
    throw new EforestError(
      'BAD_MODEL',
      `The model has format version ${version}, but this eforest reads versions up to ${VERSION}. Upgrade eforest.`,
    );
  }
  const bytes = Number(mark.readBigUInt64LE(8));
  if (MARK_BYTES + bytes > size) return { hasMagic };
  const packed = await readBytes(file, end === 'head' ? MARK_BYTES : size - MARK_BYTES - bytes, bytes);
  return { hasMagic, copy: { packed, read }, sections: unpackSections(packed) };
}

function catalogueOf(head: End, tail: End): { sections: Sections; bytes: number; read: Reader } {
  const { copy, sections: whole } = head.sections ? head : tail;
  const sections = whole ?? (head.copy && tail.copy && unpackSections(head.copy.packed, tail.copy.packed));
  if (copy && sections) return { sections, bytes: copy.packed.byteLength, read: copy.read };
  throw head.hasMagic || tail.hasMagic
    ? new EforestError(
        'DAMAGED_MODEL',
        'The model is damaged or cut off at both ends, so nothing can be salvaged.',
      )
    : new EforestError('BAD_MODEL', 'This is not an eforest model.');
}

export interface StoredModel extends Contents {
  /** Its trees are not checked yet. Those past the file's end are already marked lost. */
  model: Model;
  /** How many trees lay past the file's end. */
  cutOffTrees: number;
  /** What is wrong with the file outside its trees. */
  damage: string | undefined;
}

async function readModel(file: FileHandle): Promise<StoredModel> {
  const { size } = await file.stat();
  const head = await readEnd(file, size, 'head');
  const tail = await readEnd(file, size, 'tail');
  const catalogue = catalogueOf(head, tail);
  const { model: stored, checksums, predictorBytes = 0, mayBeWide } = catalogue.read(catalogue.sections);
  ensure(checksums.length === stored.trees.leaves.length, 'its trees lack checksums');
  const start = MARK_BYTES + catalogue.bytes + SPACER_BYTES;
  const { leaves, offsets } = stored.trees;
  const treesEnd = start + offsets.at(-1)!;
  const expectedSize = treesEnd + predictorBytes + catalogue.bytes + MARK_BYTES;
  const isThere = predictorBytes > 0 && treesEnd + predictorBytes <= size;
  const sections = isThere ? unpackSections(await readBytes(file, treesEnd, predictorBytes)) : undefined;
  const predictors = sections && readArrays(sections, PREDICTOR_ARRAYS);
  checkModel({ ...stored, predictors });

  const storedOffsets = offsets.slice();
  let cutOffTrees = 0;
  for (const [tree, end] of storedOffsets.subarray(1).entries()) {
    const isCutOff = end > storedOffsets[tree]! && start + end > size;
    offsets[tree + 1] = offsets[tree]! + (isCutOff ? 0 : end - storedOffsets[tree]!);
    if (!isCutOff) continue;
    leaves[tree] = 0;
    cutOffTrees++;
  }
  const nodes = await readBytes(file, start, offsets.at(-1)!);
  const spacer = Buffer.alloc(SPACER_BYTES);
  await readAt(file, spacer, start - SPACER_BYTES);

  let damage: string | undefined;
  if (predictorBytes > 0 && !predictors) damage = 'it has lost what it scores and fills with';
  else if (size !== expectedSize) damage = size < expectedSize ? 'it is cut off' : 'it goes on past its end';
  else if (!head.sections && !tail.sections) damage = 'both of its ends are damaged';
  else if (!head.sections || spacer.some((byte) => byte !== 0)) damage = 'its head is damaged';
  else if (!tail.sections) damage = 'its tail is damaged';
  return {
    model: { ...stored, predictors, trees: { ...stored.trees, nodes } },
    checksums,
    mayBeWide,
    cutOffTrees,
    damage,
  };
}

export async function readModelFile(path: string): Promise<StoredModel> {
  const file = await open(path);
  try {
    return await readModel(file);
  } finally {
    await file.close();
  }
}
