/** All of a model but its nodes as sections, and back, as every version has them. */
import { bytesPer, type Dtype, viewAs } from '../../runtime/dtype.js';
import { sliceBytes } from '../../runtime/memory.js';
import { checkJson } from '../../runtime/parse-limits.js';
import { type Model, offsetsOf, type Trees } from '../model.js';
import { type ArraysOf, CUT_ARRAYS, TALLY_ARRAYS } from '../parts/binning.js';
import { ESTIMATOR_KINDS, type Estimator, estimatorKindOf } from '../parts/estimators.js';
import type { Scorer } from '../parts/scorer.js';
import { grownTrees } from '../trees/grown.js';
import { importedTreeBytes } from '../trees/imported.js';
import { treeKindOf } from '../trees/kinds.js';
import { invalid } from '../validity.js';
import { narrowed, widened } from './narrow.js';
import { asBuffer, type Sections } from './sections.js';

export const IMPORTED_ARRAYS = {
  numbers: 'uint32',
  sets: 'uint32',
  sentinel: 'float64',
  sentinelBin: 'uint32',
} as const;
export const SCORER_ARRAYS = {
  scorerLeaves: 'uint32',
  scorerNodes: 'uint64',
  rowsBeforeLeaf: 'uint32',
  depthScale: 'float64',
  sampleScores: 'float64',
} as const;
const COLUMN_ARRAYS = { ...CUT_ARRAYS, ...TALLY_ARRAYS };
/** The arrays that may be stored in a narrower type, by what they have an entry for. */
const NARROWED = {
  column: ['binCount', 'missingRows', 'lowest', 'highest', 'scale'],
  cut: ['cuts'],
  tally: ['tallyStep', 'tallyRows', 'tallyMean'],
} as const;
const SECTION_NAMES: Record<string, string> = {
  network: 'adviser',
  predictors: 'context',
  predictorWeights: 'contextWeights',
};

export const sectionNameOf = (array: string): string => SECTION_NAMES[array] ?? array;

/** Every array but the trees' nodes, in the order of the file. */
export function arraysOf(model: Model): [name: string, array: ArrayBufferView][] {
  const { trees, scorer } = model;
  const pick = (types: object, part: object) =>
    Object.keys(types).map((name): [string, ArrayBufferView] => [name, part[name as keyof object]]);
  return [
    ...pick(CUT_ARRAYS, model.binning),
    ...pick(TALLY_ARRAYS, model.tallies),
    ['leaves', trees.leaves],
    ...(scorer
      ? pick(SCORER_ARRAYS, { ...scorer, scorerLeaves: scorer.trees.leaves, scorerNodes: scorer.trees.nodes })
      : []),
    ...pick(estimatorKindOf(model).arrays, model.estimator),
    ...Object.entries(treeKindOf(model).arraysOf(trees)),
  ];
}

export function writeCatalogue(model: Model): Sections {
  const { schema, training, codeType, fingerprint } = model;
  const sections: Sections = new Map();
  sections.set('about', Buffer.from(JSON.stringify({ schema, training, codeType, fingerprint })));
  for (const [name, array] of arraysOf(model)) sections.set(sectionNameOf(name), array);
  const columns = { ...model.binning, ...model.tallies };
  for (const name of Object.values(NARROWED).flat()) sections.set(name, narrowed(columns[name]));
  return sections;
}

function sectionOf(sections: Sections, name: string): ArrayBufferView {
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

function readAbout(sections: Sections): Pick<Model, 'schema' | 'training' | 'codeType' | 'fingerprint'> {
  const about = asBuffer(sectionOf(sections, 'about'));
  try {
    const text = about.toString();
    checkJson(text);
    const { schema, training, codeType, fingerprint } = { ...JSON.parse(text) } as Model;
    return { schema, training, codeType, fingerprint };
  } catch {
    throw invalid('its section "about" is not JSON, or is too large or nested too deeply');
  }
}

function readScorer(sections: Sections): Scorer {
  const { scorerLeaves, scorerNodes, ...others } = readArrays(sections, SCORER_ARRAYS);
  return { trees: grownTrees(scorerLeaves, sliceBytes(scorerNodes, 0)), ...others };
}

function widenedSections(stored: Sections): Sections {
  const sections = new Map(stored);
  const { domain, cutStart, tallyStart } = readArrays(stored, {
    domain: 'uint8',
    cutStart: 'uint32',
    tallyStart: 'uint32',
  });
  const counts = { column: domain.length, cut: cutStart.at(-1) ?? 0, tally: tallyStart.at(-1) ?? 0 };
  for (const each of ['column', 'cut', 'tally'] as const) {
    for (const name of NARROWED[each])
      sections.set(name, widened(sectionOf(stored, name), COLUMN_ARRAYS[name], counts[each]));
  }
  return sections;
}

/** The trees have no nodes yet, and the offsets that they would have in the wide layout. */
export function readCatalogue(stored: Sections): Model {
  const sections = widenedSections(stored);
  const about = readAbout(sections);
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
      : grownTrees(leaves, nodes);
  const kind = method === 'compact' ? 'compact' : sections.has('adviser') ? 'refined' : 'none';
  return {
    ...about,
    binning: readArrays(sections, CUT_ARRAYS),
    tallies: readArrays(sections, TALLY_ARRAYS),
    trees,
    estimator: { kind, ...readArrays(sections, ESTIMATOR_KINDS[kind].arrays) } as Estimator,
    scorer: sections.has('scorerLeaves') ? readScorer(sections) : undefined,
  };
}
