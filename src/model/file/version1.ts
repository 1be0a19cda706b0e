/** Format version 1: all of a model but its nodes as sections, and back. docs/model-file.md specifies it. */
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

const TREE_ARRAYS = { leaves: 'uint32', checksums: 'uint32' } as const;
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
const NARROWED = ['tallyStep', 'tallyRows', 'tallyMean'] as const;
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
    ...pick(TREE_ARRAYS, { leaves: trees.leaves, checksums: model.checksums }),
    ...(scorer
      ? pick(SCORER_ARRAYS, { ...scorer, scorerLeaves: scorer.trees.leaves, scorerNodes: scorer.trees.nodes })
      : []),
    ...pick(estimatorKindOf(model).arrays, model.estimator),
    ...Object.entries(treeKindOf(model).arraysOf(trees)),
  ];
}

export function writeVersion1(model: Model): Sections {
  const { schema, training, codeType, fingerprint } = model;
  const sections: Sections = new Map();
  sections.set('about', Buffer.from(JSON.stringify({ schema, training, codeType, fingerprint })));
  for (const [name, array] of arraysOf(model)) sections.set(sectionNameOf(name), array);
  for (const name of NARROWED) sections.set(name, narrowed(model.tallies[name]));
  return sections;
}

function sectionOf(sections: Sections, name: string): ArrayBufferView {
  const content = sections.get(name);
  if (content === undefined) throw invalid(`it has no section "${name}"`);
  return content;
}

function read<Types extends Record<string, Dtype>>(sections: Sections, types: Types): ArraysOf<Types> {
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
  const { scorerLeaves, scorerNodes, ...others } = read(sections, SCORER_ARRAYS);
  return { trees: grownTrees(scorerLeaves, sliceBytes(scorerNodes, 0)), ...others };
}

/** The trees have no nodes yet. Their offsets say where those lie in the file. */
export function readVersion1(stored: Sections): Model {
  const sections = new Map(stored);
  const tallyCount = read(sections, { tallyStart: TALLY_ARRAYS.tallyStart }).tallyStart.at(-1) ?? 0;
  for (const name of NARROWED)
    sections.set(name, widened(sectionOf(sections, name), TALLY_ARRAYS[name], tallyCount));
  const about = readAbout(sections);
  const method = about.training?.method;
  const { leaves, checksums } = read(sections, TREE_ARRAYS);
  const nodes = sliceBytes(leaves, 0, 0);
  const trees: Trees =
    method === 'imported'
      ? {
          kind: 'imported',
          leaves,
          offsets: offsetsOf(leaves, importedTreeBytes),
          nodes,
          ...read(sections, IMPORTED_ARRAYS),
        }
      : grownTrees(leaves, nodes);
  const kind = method === 'compact' ? 'compact' : sections.has('adviser') ? 'refined' : 'none';
  return {
    ...about,
    binning: read(sections, CUT_ARRAYS),
    tallies: read(sections, TALLY_ARRAYS),
    trees,
    checksums,
    estimator: { kind, ...read(sections, ESTIMATOR_KINDS[kind].arrays) } as Estimator,
    scorer: sections.has('scorerLeaves') ? readScorer(sections) : undefined,
  };
}
