"""A forest of scikit-learn as one TreeEnsemble of ONNX, whose output for each tree is the leaf's number."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

AT_MOST = 0


def _at_most_in_float32(thresholds: Any) -> Any:
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


def _attributes(forest: Any) -> dict[str, Any]:
    """ONNX numbers inner nodes and leaves apart, each through the whole forest."""
    parts: list[dict[str, Any]] = []
    inner_before = leaves_before = 0
    for index, estimator in enumerate(forest.estimators_):
        tree = estimator.tree_
        is_leaf = tree.children_left < 0
        place = np.where(is_leaf, leaves_before + is_leaf.cumsum(), inner_before + (~is_leaf).cumsum()) - 1
        left, right = tree.children_left[~is_leaf], tree.children_right[~is_leaf]
        parts.append(
            {
                "tree_roots": [inner_before],
                "nodes_featureids": tree.feature[~is_leaf],
                "nodes_splits": _at_most_in_float32(tree.threshold[~is_leaf]),
                "nodes_modes": np.full(len(left), AT_MOST, np.uint8),
                "nodes_truenodeids": place[left],
                "nodes_trueleafs": is_leaf[left].astype(int),
                "nodes_falsenodeids": place[right],
                "nodes_falseleafs": is_leaf[right].astype(int),
                "leaf_targetids": np.full(len(left) + 1, index),
                "leaf_weights": np.flatnonzero(is_leaf).astype(np.float32),
            }
        )
        inner_before += len(left)
        leaves_before += len(left) + 1
    joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    tensors = {"nodes_splits", "nodes_modes", "leaf_weights"}
    return {
        name: numpy_helper.from_array(values) if name in tensors else values.tolist()
        for name, values in joined.items()
    }


def onnx_encoder(forest: Any) -> Callable[[Any], Any]:
    trees = len(forest.estimators_)
    ensemble = helper.make_node(
        "TreeEnsemble", ["rows"], ["codes"], domain="ai.onnx.ml", n_targets=trees, **_attributes(forest)
    )
    graph = helper.make_graph(
        [ensemble],
        "forest",
        [helper.make_tensor_value_info("rows", TensorProto.FLOAT, [None, forest.n_features_in_])],
        [helper.make_tensor_value_info("codes", TensorProto.FLOAT, [None, trees])],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("ai.onnx.ml", 5)], ir_version=10)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)

    def encode(rows: Any) -> Any:
        return session.run(None, {"rows": rows})[0]

    probes = np.random.default_rng(0).integers(256, size=(16, forest.n_features_in_)).astype(np.float32)
    np.testing.assert_array_equal(encode(probes), forest.apply(probes))
    return encode
