/** Turns all of a model but its nodes into sections, and back. */
import { bytesPer, type Dtype, viewAs } from '../../runtime/dtype.js';
import type { Model } from '../model.js';
import { type ArraysOf, CUT_ARRAYS, TALLY_ARRAYS } from '../parts/binning.js';
import { CODEBOOK_ARRAYS, REFINEMENT_ARRAYS } from '../parts/estimators.js';
import { SCORER_ARRAYS } from '../parts/scorer.js';
import { GENERAL_ARRAYS } from '../trees/imported.js';
import { checkCatalogue, invalid } from './check.js';
import { narrowed, widened } from './narrow.js';
import { asBuffer, type Sections } from './sections.js';

export type Catalogue = Omit<Model, 'nodes'>;

const TREE_ARRAYS = { leaves: 'uint32', checksums: 'uint32' } as const;
const NUMBER_ARRAYS = { numbers: 'uint32' } as const;
const NARROWED = ['tallyStep', 'tallyRows', 'tallyMean'] as const;

export function toSections(model: Catalogue): Sections {
  const { schema, training, codeType, fingerprint } = model;
  const sections: Sections = new Map();
  sections.set('about', Buffer.from(JSON.stringify({ schema, training, codeType, fingerprint })));
  const add = <Name extends string>(
    types: Record<Name, Dtype>,
    arrays: Record<NoInfer<Name>, ArrayBufferView>,
  ) => {
    for (const name of Object.keys(types) as Name[]) sections.set(name, arrays[name]);
  };
  add(CUT_ARRAYS, model.binning);
  add(TALLY_ARRAYS, model.tallies);
  for (const name of NARROWED) sections.set(name, narrowed(model.tallies[name]));
  add(TREE_ARRAYS, model);
  if (model.scorer) add(SCORER_ARRAYS, model.scorer);
  if (model.refinement) add(REFINEMENT_ARRAYS, model.refinement);
  if (model.codebook) add(CODEBOOK_ARRAYS, model.codebook);
  if (model.numbers) add(NUMBER_ARRAYS, { numbers: model.numbers });
  if (model.general) add(GENERAL_ARRAYS, model.general);
  return sections;
}

export function fromSections(stored: Sections): Catalogue {
  const sections = new Map(stored);
  const section = (name: string): ArrayBufferView => {
    const content = sections.get(name);
    if (content === undefined) throw invalid(`it has no section "${name}"`);
    return content;
  };
  const arrays = <Types extends Record<string, Dtype>>(types: Types): ArraysOf<Types> => {
    const entries = Object.entries(types).map(([name, dtype]) => {
      const { buffer, byteOffset, byteLength } = section(name);
      if (byteLength % bytesPer(dtype) !== 0)
        throw invalid(`its section "${name}" is not an array of ${dtype}`);
      return [name, viewAs(dtype, buffer, byteOffset, byteLength / bytesPer(dtype))];
    });
    return Object.fromEntries(entries);
  };
  const tallyCount = arrays({ tallyStart: TALLY_ARRAYS.tallyStart }).tallyStart.at(-1) ?? 0;
  for (const name of NARROWED) sections.set(name, widened(section(name), TALLY_ARRAYS[name], tallyCount));
  const about = asBuffer(section('about'));
  let fields: Catalogue;
  try {
    fields = { ...JSON.parse(about.toString()) };
  } catch {
    throw invalid('its section "about" is not JSON');
  }
  const { schema, training, codeType, fingerprint } = fields;
  const catalogue = {
    schema,
    training,
    codeType,
    fingerprint,
    binning: arrays(CUT_ARRAYS),
    tallies: arrays(TALLY_ARRAYS),
    ...arrays(TREE_ARRAYS),
    scorer: sections.has('scorerLeaves') ? arrays(SCORER_ARRAYS) : undefined,
    refinement: sections.has('adviser') ? arrays(REFINEMENT_ARRAYS) : undefined,
    codebook: training?.method === 'compact' ? arrays(CODEBOOK_ARRAYS) : undefined,
    ...(training?.method === 'imported' && { ...arrays(NUMBER_ARRAYS), general: arrays(GENERAL_ARRAYS) }),
  };
  checkCatalogue(catalogue);
  return catalogue;
}
