/** What differs between the versions of the format. docs/model-file.md specifies each. */
import { type Model, nodesOf, offsetsOf } from '../model.js';
import { treeKindOf } from '../trees/kinds.js';
import { ensure } from '../validity.js';
import { readArrays } from './arrays.js';
import { readCatalogue, writeCatalogue } from './catalogue.js';
import { checksum, type Sections } from './sections.js';

/** The one that is written. */
export const VERSION = 2;
const WORD_BYTES = 8;

export interface Contents {
  /** Its trees have no nodes yet. Their offsets say where those lie in the file. */
  model: Model;
  /** Of each tree's bytes. */
  checksums: Uint32Array;
  /** Whether each tree already has the layout that suits it. */
  isLaidOut: boolean;
}

export type Reader = (sections: Sections) => Contents;

const readVersion1: Reader = (sections) => ({
  model: readCatalogue(sections),
  ...readArrays(sections, { checksums: 'uint32' }),
  isLaidOut: false,
});

const readVersion2: Reader = (sections) => {
  const { model, checksums } = readVersion1(sections);
  const { treeWords } = readArrays(sections, { treeWords: 'uint32' });
  const { leaves } = model.trees;
  const offsets = offsetsOf(leaves, (count, tree) => {
    const bytes = WORD_BYTES * treeWords[tree]!;
    ensure(treeKindOf(model).mayTake(bytes, count), `tree ${tree} has an impossible size`);
    return bytes;
  });
  return { model: { ...model, trees: { ...model.trees, offsets } }, checksums, isLaidOut: true };
};

export const READERS = new Map([
  [1, readVersion1],
  [2, readVersion2],
]);

export function writeSections(model: Model): Sections {
  const ofEach = (measure: (nodes: DataView) => number): Uint32Array =>
    model.trees.leaves.map((_, tree) => measure(nodesOf(model.trees, tree)));
  return writeCatalogue(model)
    .set('checksums', ofEach(checksum))
    .set(
      'treeWords',
      ofEach((nodes) => nodes.byteLength / WORD_BYTES),
    );
}
