/** All of a model but its nodes and predictors as sections, and back, as the present version has them. */
import { sliceBytes } from '../../runtime/memory.js';
import { checkJson } from '../../runtime/parse-limits.js';
import { decodeUtf8 } from '../../runtime/utf8.js';
import type { Model } from '../model.js';
import { ESTIMATOR_KINDS, type Estimator, estimatorKindOf } from '../parts/estimators.js';
import { ROTATION_ARRAYS, type Rotation } from '../parts/rotation.js';
import { grownTrees } from '../trees/grown.js';
import { importedTreeBytes } from '../trees/imported.js';
import { treeKindOf } from '../trees/kinds.js';
import { offsetsOf, type Trees } from '../trees/packed.js';
import { invalid } from '../validity.js';
import { type NamedArrays, pickArrays, readArrays, sectionNameOf, sectionOf } from './arrays.js';
import { checkSchema } from './check.js';
import { columnArrays, narrowColumns, ROTATED, readColumns } from './column-sections.js';
import { packed, unpacked } from './packed.js';
import { predictorArrays, readIsolationScorer, scorerArrays } from './scoring-sections.js';
import { asBuffer, type Sections } from './sections.js';

export const IMPORTED_ARRAYS = {
  numbers: 'uint32',
  sets: 'uint32',
  sentinel: 'float64',
  sentinelBin: 'uint32',
} as const;
/** The arrays that are stored packed where they can be, and then have this after their section's name. */
const PACKABLE = ['leafMeans', 'leafOffsets', 'leafSlopes', 'contextWeights', 'lostWeights', 'blockWeights'];
const PACKED = 'Packed';

function catalogueArrays(model: Model): NamedArrays {
  const { rotation } = model;
  return [
    ...columnArrays(model),
    ['leaves', model.trees.leaves],
    ...scorerArrays(model),
    ...(rotation ? [...pickArrays(ROTATION_ARRAYS, rotation), ...columnArrays(rotation, ROTATED)] : []),
    ...pickArrays(estimatorKindOf(model).arrays, model.estimator),
    ...Object.entries(treeKindOf(model).arraysOf(model.trees)),
  ];
}

/** Every array but the trees' nodes. */
export const arraysOf = (model: Model): NamedArrays => [...catalogueArrays(model), ...predictorArrays(model)];

export function writeCatalogue(model: Model): Sections {
  const { schema, training, codeType, fingerprint } = model;
  const sections: Sections = new Map();
  sections.set('about', Buffer.from(JSON.stringify({ schema, training, codeType, fingerprint })));
  for (const [array, values] of catalogueArrays(model)) {
    const name = sectionNameOf(array);
    const small = PACKABLE.includes(name) ? packed(values as Float32Array) : undefined;
    sections.set(small ? name + PACKED : name, small ?? values);
  }
  narrowColumns(sections, model);
  if (model.rotation) narrowColumns(sections, model.rotation, ROTATED);
  return sections;
}

function readAbout(sections: Sections): Pick<Model, 'schema' | 'training' | 'codeType' | 'fingerprint'> {
  const about = asBuffer(sectionOf(sections, 'about'));
  try {
    const text = decodeUtf8(about);
    checkJson(text);
    const { schema, training, codeType, fingerprint } = { ...JSON.parse(text) } as Model;
    return { schema, training, codeType, fingerprint };
  } catch {
    throw invalid('its section "about" is not JSON, or is too large or nested too deeply');
  }
}

function unpackedSections(stored: Sections): Sections {
  const sections: Sections = new Map(stored);
  for (const name of PACKABLE) {
    if (stored.has(name + PACKED)) sections.set(name, unpacked(stored.get(name + PACKED)!));
  }
  return sections;
}

const readRotation = (sections: Sections): Rotation | undefined =>
  sections.has('blockSizes')
    ? { ...readArrays(sections, ROTATION_ARRAYS), ...readColumns(sections, ROTATED) }
    : undefined;

/** The trees have no nodes yet, and the offsets that they would have in the wide layout. */
export function readCatalogue(stored: Sections): Model {
  const sections = unpackedSections(stored);
  const about = readAbout(sections);
  checkSchema(about.schema);
  const method = about.training?.method;
  const { leaves } = readArrays(sections, { leaves: 'uint32' });
  const nodes = sliceBytes(leaves, 0, 0);
  const trees: Trees =
    method === 'imported'
      ? {
          kind: 'imported',
          leaves,
          offsets: offsetsOf(leaves, importedTreeBytes),
          nodes,
          ...readArrays(sections, IMPORTED_ARRAYS),
        }
      : { ...grownTrees(leaves, nodes), kind: method === 'oblivious' ? method : 'grown' };
  const kind = method === 'compact' ? 'compact' : sections.has('adviser') ? 'refined' : 'none';
  return {
    ...about,
    ...readColumns(sections),
    rotation: readRotation(sections),
    trees,
    estimator: { kind, ...readArrays(sections, ESTIMATOR_KINDS[kind].arrays) } as Estimator,
    isolationScorer: readIsolationScorer(sections),
  };
}
