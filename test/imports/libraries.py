"""One face for each library: train, save, give leaves, and show the nodes. None of it uses our loaders."""

import json
from typing import NamedTuple

import lightgbm
import numpy as np
import xgboost
from eforest_export import export
from sklearn.ensemble import IsolationForest


class Node(NamedTuple):
    """A tree is a dict of its inner nodes. A leaf's key is its number in a code."""

    column: int
    threshold: float
    children: tuple


def nodes_of(left, right, columns, thresholds):
    nodes, open_keys = {}, [0]
    while open_keys:
        key = open_keys.pop()
        if left[key] >= 0:
            nodes[key] = Node(columns[key], thresholds[key], (left[key], right[key]))
            open_keys += nodes[key].children
    return nodes


class Sklearn:
    file = "forest.jsonl"

    def __init__(self, estimator, sample, target=None):
        self.sample, self.options = sample.numeric(), {}
        self.estimator = estimator.set_params(random_state=0)
        estimator.fit(self.sample.given(sample.rows), sample.target if target is None else target)

    def save(self, path):
        export(self.estimator, str(path))

    def parts(self):
        trees = np.ravel(getattr(self.estimator, "estimators_", [self.estimator]))
        width = self.sample.rows.shape[1]
        for place, tree in enumerate(trees):
            is_subset = tree.n_features_in_ < width
            yield tree, self.estimator.estimators_features_[place] if is_subset else np.arange(width)

    def leaves(self, rows):
        if isinstance(self.estimator, IsolationForest):
            return np.column_stack([tree.apply(rows[:, columns]) for tree, columns in self.parts()])
        given = self.sample.given(rows)
        # Gradient boosting hands the rows to trees that have no names, which would warn.
        return self.estimator.apply(rows if hasattr(self.estimator, "init_") else given)

    def trees(self):
        for estimator, columns in self.parts():
            tree = estimator.tree_
            tested = columns[np.maximum(tree.feature, 0)]
            yield nodes_of(tree.children_left, tree.children_right, tested, tree.threshold)


class XGBoost:
    def __init__(self, sample, target=None, *, file="forest.json", rounds=12, missing=None, **settings):
        self.sample, self.file, self.missing = sample, file, np.nan if missing is None else missing
        self.options = {} if missing is None else {"missing": missing}
        matrix = self.matrix(sample.rows, label=sample.target if target is None else target)
        self.booster = xgboost.train({"nthread": 1, "max_depth": 5, **settings}, matrix, rounds)

    def matrix(self, rows, **more):
        sample, more = self.sample, {"missing": self.missing, "enable_categorical": True, **more}
        # XGBoost refuses an unseen label in a frame, but takes its number.
        if sample.names is not None and not sample.has_unseen(rows):
            return xgboost.DMatrix(sample.given(rows), **more)
        types = ["c" if c in sample.categories else "q" for c in range(rows.shape[1])]
        return xgboost.DMatrix(rows, feature_names=sample.names, feature_types=types, **more)

    def save(self, path):
        self.booster.save_model(path)

    def leaves(self, rows):
        return self.booster.predict(self.matrix(rows), pred_leaf=True)

    def saved_trees(self):
        booster = json.loads(self.booster.save_raw("json"))["learner"]["gradient_booster"]
        return booster.get("gbtree", booster)["model"]["trees"][: self.options.get("trees")]

    def trees(self):
        for tree in self.saved_trees():
            thresholds = np.array(tree["split_conditions"], np.float32).tolist()
            yield nodes_of(tree["left_children"], tree["right_children"], tree["split_indices"], thresholds)


class StoppedXGBoost(XGBoost):
    """Its file holds trees past the best round, which `apply` leaves out."""

    file = "forest.json"

    def __init__(self, sample):
        self.sample, rows, classes = sample, sample.rows, sample.classes()
        self.estimator = xgboost.XGBClassifier(early_stopping_rounds=3, learning_rate=0.8, n_jobs=1)
        self.estimator.fit(rows[::2], classes[::2], eval_set=[(rows[1::2], classes[1::2])], verbose=False)
        self.booster = self.estimator.get_booster()
        self.options = {"trees": 3 * (self.estimator.best_iteration + 1)}

    def save(self, path):
        self.estimator.save_model(path)

    def leaves(self, rows):
        return self.estimator.apply(rows)


class LightGBM:
    file = "forest.txt"

    def __init__(self, sample, target=None, *, rounds=12, **settings):
        self.sample, self.options = sample, {}
        rows = lightgbm.Dataset(
            sample.given(sample.rows),
            sample.target if target is None else target,
            categorical_feature="auto" if sample.labels else sample.categories,
        )
        small = {"min_data_in_leaf": 5, "min_data_per_group": 5, "cat_smooth": 1}
        self.booster = lightgbm.train({"verbose": -1, "num_threads": 1, **small, **settings}, rows, rounds)

    def save(self, path):
        self.booster.save_model(path)

    def leaves(self, rows):
        return self.booster.predict(self.sample.given(rows), pred_leaf=True)

    def trees(self):
        def key_of(node):
            return ~node["split_index"] if "split_index" in node else node["leaf_index"]

        for tree in self.booster.dump_model()["tree_info"]:
            nodes, open_nodes = {}, [tree["tree_structure"]]
            while open_nodes:
                node = open_nodes.pop()
                if "split_index" in node:
                    children = [node["left_child"], node["right_child"]]
                    threshold = node["threshold"] if node["decision_type"] == "<=" else np.nan
                    nodes[key_of(node)] = Node(node["split_feature"], threshold, tuple(map(key_of, children)))
                    open_nodes += children
            yield nodes
