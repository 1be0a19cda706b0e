/** All of a model but its nodes as sections, and back, as every version has them. */
import { sliceBytes } from '../../runtime/memory.js';
import { checkJson } from '../../runtime/parse-limits.js';
import { type Model, offsetsOf, type Trees } from '../model.js';
import { CUT_ARRAYS, TALLY_ARRAYS } from '../parts/binning.js';
import { ESTIMATOR_KINDS, type Estimator, estimatorKindOf } from '../parts/estimators.js';
import { grownTrees } from '../trees/grown.js';
import { importedTreeBytes } from '../trees/imported.js';
import { treeKindOf } from '../trees/kinds.js';
import { invalid } from '../validity.js';
import { type NamedArrays, pickArrays, readArrays, sectionNameOf, sectionOf } from './arrays.js';
import { checkSchema } from './check.js';
import { narrowed, widened } from './narrow.js';
import { readIsolationScorer, readSample, scoringArrays } from './scoring-sections.js';
import { asBuffer, type Sections } from './sections.js';

export const IMPORTED_ARRAYS = {
  numbers: 'uint32',
  sets: 'uint32',
  sentinel: 'float64',
  sentinelBin: 'uint32',
} as const;
const COLUMN_ARRAYS = { ...CUT_ARRAYS, ...TALLY_ARRAYS };
/** The arrays that may be stored in a narrower type, by what they have an entry for. */
const NARROWED = {
  column: ['binCount', 'missingRows', 'lowest', 'highest', 'scale'],
  cut: ['cuts'],
  tally: ['tallyStep', 'tallyRows', 'tallyMean'],
} as const;

/** Every array but the trees' nodes, in the order of the file. */
export const arraysOf = (model: Model): NamedArrays => [
  ...pickArrays(CUT_ARRAYS, model.binning),
  ...pickArrays(TALLY_ARRAYS, model.tallies),
  ['leaves', model.trees.leaves],
  ...scoringArrays(model),
  ...pickArrays(estimatorKindOf(model).arrays, model.estimator),
  ...Object.entries(treeKindOf(model).arraysOf(model.trees)),
];

export function writeCatalogue(model: Model): Sections {
  const { schema, training, codeType, fingerprint } = model;
  const sections: Sections = new Map();
  sections.set('about', Buffer.from(JSON.stringify({ schema, training, codeType, fingerprint })));
  for (const [name, array] of arraysOf(model)) sections.set(sectionNameOf(name), array);
  const columns = { ...model.binning, ...model.tallies };
  for (const name of Object.values(NARROWED).flat()) sections.set(name, narrowed(columns[name]));
  if (model.sample) sections.set('keptRows', narrowed(model.sample.rows));
  return sections;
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
      : grownTrees(leaves, nodes);
  const kind = method === 'compact' ? 'compact' : sections.has('adviser') ? 'refined' : 'none';
  return {
    ...about,
    binning: readArrays(sections, CUT_ARRAYS),
    tallies: readArrays(sections, TALLY_ARRAYS),
    trees,
    estimator: { kind, ...readArrays(sections, ESTIMATOR_KINDS[kind].arrays) } as Estimator,
    sample: readSample(sections, about.schema),
    isolationScorer: readIsolationScorer(sections),
  };
}
