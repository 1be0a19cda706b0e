/** Small forests in the file formats of other libraries. */

export const textLabels = (...labels) => ({
  offsets: Int32Array.from([0, ...labels], (_, at) => Buffer.byteLength(labels.slice(0, at).join(''))),
  values: Int8Array.from(Buffer.from(labels.join(''))),
});

/** Nodes 5 and 6 were pruned. */
export function xgboost({
  tree = {},
  model = {},
  learner = {},
  count = 1,
  labels = textLabels('bb', 'NaN', 'é'),
  version = [3, 4, 0],
} = {}) {
  const saved = {
    left_children: Int32Array.of(1, 3, -1, -1, -1, -1, -1),
    right_children: Int32Array.of(2, 4, 0, 1, 2, -1, -1),
    split_indices: Int32Array.of(0, 1, 0, 0, 0, 2 ** 31 - 1, 2 ** 31 - 1),
    split_conditions: Float32Array.of(0.1, 0, 7, 8, 9, 0, 0),
    split_type: Uint8Array.of(0, 1, 0, 0, 0, 0, 0),
    default_left: Uint8Array.of(1, 0, 1, 1, 1, 1, 1),
    categories: [0, 2],
    categories_nodes: [1],
    categories_segments: [0],
    categories_sizes: [2],
    ...tree,
  };
  const cats = { enc: [{ offsets: [], values: [] }, labels] };
  return {
    learner: {
      feature_names: ['size', 'kind'],
      feature_types: ['float', 'c'],
      gradient_booster: { name: 'gbtree', model: { cats, trees: Array(count).fill(saved), ...model } },
      learner_model_param: { num_feature: '2', num_class: '3' },
      ...learner,
    },
    version,
  };
}

export const json = (value) =>
  JSON.stringify(value, (_, item) => (ArrayBuffer.isView(item) ? [...item] : item));

const MARKERS = { Int8Array: 'i', Uint8Array: 'U', Int16Array: 'I', Int32Array: 'l', Float32Array: 'd' };
export const join = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
export const long = (value) => join('L', Buffer.from(BigInt64Array.of(BigInt(value)).buffer).reverse());
export const sized = (text) => join(long(Buffer.byteLength(text)), text);

export function ubjson(value) {
  if (value === null || value === undefined) return join('Z');
  if (typeof value === 'boolean') return join(value ? 'T' : 'F');
  if (Number.isSafeInteger(value)) return long(value);
  if (typeof value === 'number') return join('D', Buffer.from(Float64Array.of(value).buffer).reverse());
  if (typeof value === 'string') return join('S', sized(value));
  if (Array.isArray(value)) return join('[#', long(value.length), ...Array.from(value, ubjson));
  if (ArrayBuffer.isView(value)) {
    const bigEndian = Buffer.from(value.toReversed().buffer).reverse();
    return join(`[$${MARKERS[value.constructor.name]}#`, long(value.length), bigEndian);
  }
  return join('{', ...Object.entries(value).flatMap(([key, item]) => [sized(key), ubjson(item)]), '}');
}

export const LIGHTGBM = `tree
version=v4
max_feature_idx=2
feature_names=size kind unused
feature_infos=[-1.5:4] -1:1:0:2 none
tree_sizes=200 100

Tree=0
num_leaves=3
num_cat=1
split_feature=0 1
threshold=0.5 0
decision_type=8 1
left_child=1 -1
right_child=-2 -3
cat_boundaries=0 2
cat_threshold=5 2147483648

Tree=1
num_leaves=1
num_cat=0
split_feature=
threshold=

end of trees

parameters:
[categorical_feature: 1,2]
end of parameters

pandas_categorical:[["a", " b", "é"], [10]]
`;

export const lightgbmRoot = (threshold, decision) =>
  LIGHTGBM.replace('threshold=0.5', `threshold=${threshold}`).replace('type=8', `type=${decision}`);

export function sklearn(header = {}, tree = {}) {
  const saved = {
    left: [1, 3, -1, -1, -1],
    right: [2, 4, -1, -1, -1],
    column: [1, 0, -2, -2, -2],
    threshold: ['inf', 0.1, -2, -2, -2],
    missing_left: [0, 1, 0, 0, 0],
    ...tree,
  };
  const first = {
    format: 'eforest-scikit-learn',
    version: 1,
    columns: 2,
    names: ['a', 'b'],
    trees: 2,
    ...header,
  };
  return [first, saved, saved].map((line) => `${json(line)}\n`).join('');
}

export const FILES = {
  'XGBoost JSON': Buffer.from(json(xgboost({ count: 2 }))),
  'XGBoost UBJSON': ubjson(xgboost({ count: 2 })),
  LightGBM: Buffer.from(LIGHTGBM),
  'scikit-learn': Buffer.from(sklearn()),
};
