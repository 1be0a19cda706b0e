/** Tells a forest's format from its first bytes, and says what to save in place of anything else. */
import { badForest } from './fields.js';

export const HEAD_BYTES = 1024;

export type ForestFormat = 'lightgbm' | 'sklearn' | 'ubjson' | 'json';

const SAVE_XGBOOST = 'save_model("model.ubj")';
const SAVE_LIGHTGBM = 'save_model("model.txt")';
const SAVE_ANY =
  `save it with XGBoost's ${SAVE_XGBOOST}, with LightGBM's ${SAVE_LIGHTGBM}, ` +
  'or for scikit-learn with eforest_export.export(model, "model.jsonl")';
const UNPICKLE = `Load it in Python and ${SAVE_ANY}.`;

export const NO_FOREST = `This is no forest that eforest can import. In Python, ${SAVE_ANY}.`;
const LIGHTGBM_DUMP = `This is LightGBM's JSON dump, from dump_model. Save the booster with ${SAVE_LIGHTGBM}.`;

const latin1 = (hex: string): string => Buffer.from(hex, 'hex').toString('latin1');
/** As joblib writes them: zlib at each level, its own old wrapper, bzip2, xz, lzma and lz4. */
const COMPRESSED = ['7801', '785e', '789c', '78da', '5a463078', '425a68', 'fd377a585a', '5d0000', '04224d18'];
const PICKLE = ['8002', '8003', '8004', '8005'];

function refusalOf(head: string): string | undefined {
  const startsWithAny = (magics: string[]): boolean => magics.some((hex) => head.startsWith(latin1(hex)));
  if (head === '') return `The file is empty. In Python, ${SAVE_ANY}.`;
  if (head.startsWith('\x89eforest'))
    return 'This is an eforest model already. Use it as it is, with no import.';
  if (startsWithAny(PICKLE) || /^c[\w.]+\n\w+\n[pq(]/.test(head)) {
    return `This is a pickle or joblib file, which is never loaded because it can run code. ${UNPICKLE}`;
  }
  if (startsWithAny(COMPRESSED)) {
    return `This is compressed, as joblib does to a pickle, and pickles are never loaded. ${UNPICKLE}`;
  }
  if (head.startsWith('\x1f\x8b')) {
    return (
      'This is gzipped. A gzipped forest needs a name that ends in .gz. ' +
      `A pickle or joblib file is never loaded. ${UNPICKLE}`
    );
  }
  if (/^(\[\s*")?(booster\[\d+\]:|0:(\[|leaf=))|^\[?[\s"]*\{\s*\\?"nodeid/.test(head)) {
    return (
      "This is a dump of XGBoost's trees, from get_dump or dump_model, and not the whole model. " +
      `Save it with ${SAVE_XGBOOST}.`
    );
  }
  if (/^\{\s*"name"\s*:\s*"tree"/.test(head)) return LIGHTGBM_DUMP;
  // The old format has no magic of its own, but names its booster after a length of eight bytes.
  if (/^(binf|CONFIG-offset:)|^[^{].*\0{7}(gbtree|gblinear|dart)/s.test(head)) {
    return `This is XGBoost's old binary format. Load it in XGBoost 3.0 or older, and save it with ${SAVE_XGBOOST}.`;
  }
  return undefined;
}

export function recognise(bytes: Buffer): ForestFormat {
  const head = bytes.toString('latin1').replace(/^(\xef\xbb\xbf)?[ \t\r\n]*/, '');
  const refusal = refusalOf(head);
  if (refusal !== undefined) throw badForest(refusal);
  if (/^tree\r?(\n|$)/.test(head)) return 'lightgbm';
  if (/^\{\s*"format"\s*:\s*"eforest-scikit-learn"/.test(head)) return 'sklearn';
  if (/^\{[iUIlL]/.test(head)) return 'ubjson';
  if (head.startsWith('{')) return 'json';
  throw badForest(NO_FOREST);
}
