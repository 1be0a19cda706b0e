/** Typed arrays as sections, and back. */
import { bytesPer, type Dtype, viewAs } from '../../runtime/dtype.js';
import type { ArraysOf } from '../parts/binning.js';
import { invalid } from '../validity.js';
import type { Sections } from './sections.js';

export type NamedArrays = [name: string, array: ArrayBufferView][];

const SECTION_NAMES: Record<string, string> = {
  network: 'adviser',
  predictors: 'context',
  predictorWeights: 'contextWeights',
};

export const sectionNameOf = (array: string): string => SECTION_NAMES[array] ?? array;

/** Those of a part's arrays that `types` names, in that order. */
export const pickArrays = (types: object, part: object): NamedArrays =>
  Object.keys(types).map((name) => [name, part[name as keyof object]]);

export function sectionOf(sections: Sections, name: string): ArrayBufferView {
  const content = sections.get(name);
  if (content === undefined) throw invalid(`it has no section "${name}"`);
  return content;
}

export function readArrays<Types extends Record<string, Dtype>>(
  sections: Sections,
  types: Types,
): ArraysOf<Types> {
  const entries = Object.entries(types).map(([array, dtype]) => {
    const name = sectionNameOf(array);
    const { buffer, byteOffset, byteLength } = sectionOf(sections, name);
    if (byteLength % bytesPer(dtype) !== 0)
      throw invalid(`its section "${name}" is not an array of ${dtype}`);
    return [array, viewAs(dtype, buffer, byteOffset, byteLength / bytesPer(dtype))];
  });
  return Object.fromEntries(entries);
}
