"""Trains one library's forest and times its leaf prediction: one JSON request a line in, one reply a line out."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from peer import Reply, timed

DEPTH = 6
# Of the columns, for each tree. It only makes the boosters' training on images affordable.
WIDE_SHARE = 0.1


@dataclass
class Training:
    rows: Any
    classes: Any
    categories: list[int]
    trees: int
    threads: int

    @property
    def class_count(self) -> int:
        return int(self.classes.max()) + 1

    @property
    def rounds(self) -> int:
        return self.trees if self.class_count == 2 else max(1, self.trees // self.class_count)

    @property
    def column_share(self) -> float:
        return WIDE_SHARE if self.rows.shape[1] > 100 else 1


# Takes rows, prepares them untimed, and gives the call to time.
type Predictor = Callable[[Any], Callable[[], Any]]


def train_sklearn(training: Training, path: Path) -> Predictor:
    options = {"n_estimators": training.trees, "n_jobs": training.threads, "random_state": 0}
    forest = import_module("sklearn.ensemble").RandomForestClassifier(**options)
    forest.fit(training.rows, training.classes).set_params(n_jobs=1)
    import_module("eforest_export").export(forest, str(path))
    return lambda rows: lambda: forest.apply(rows)


def train_xgboost(training: Training, path: Path) -> Predictor:
    xgboost = import_module("xgboost")
    types = ["c" if column in training.categories else "q" for column in range(training.rows.shape[1])]

    def matrix_of(rows: Any, classes: Any = None) -> Any:
        return xgboost.DMatrix(rows, classes, feature_types=types, enable_categorical=True, nthread=1)

    options: dict[str, Any] = {"objective": "binary:logistic"}
    if training.class_count > 2:
        options = {"objective": "multi:softprob", "num_class": training.class_count}
    options |= {"max_depth": DEPTH, "eta": 0.1, "colsample_bytree": training.column_share}
    booster = xgboost.train(options, matrix_of(training.rows, training.classes), training.rounds)
    booster.set_param({"nthread": 1})
    path.write_bytes(booster.save_raw("ubj"))

    def predictor(rows: Any) -> Callable[[], Any]:
        # XGBoost caches predictions for each DMatrix, so no call gets one that it has seen.
        matrix = matrix_of(rows)
        return lambda: booster.predict(matrix, pred_leaf=True)

    return predictor


def train_lightgbm(training: Training, path: Path) -> Predictor:
    lightgbm = import_module("lightgbm")
    options: dict[str, Any] = {"objective": "binary"}
    if training.class_count > 2:
        options = {"objective": "multiclass", "num_class": training.class_count}
    options |= {"verbose": -1, "num_threads": 1, "feature_fraction": training.column_share}
    rows = lightgbm.Dataset(training.rows, training.classes, categorical_feature=training.categories)
    booster = lightgbm.train(options, rows, training.rounds)
    booster.save_model(path)
    return lambda rows: lambda: booster.predict(rows, pred_leaf=True, num_threads=1)


TRAINERS = {"scikit-learn": train_sklearn, "xgboost": train_xgboost, "lightgbm": train_lightgbm}


def load_rows(path: str) -> Any:
    stored = np.load(path)
    return np.ascontiguousarray(stored.reshape(len(stored), -1), dtype=np.float32)


class Peer:
    predictor: Predictor
    test: Any

    def train(self, library: str, folder: str, categories: list[int], trees: int, threads: int) -> Reply:
        """Leaves the forest, and its leaves for the test rows, beside the rows in the folder."""
        rows, classes = load_rows(f"{folder}/rows.npy"), np.load(f"{folder}/classes.npy")
        training = Training(rows, classes, categories, trees, threads)
        self.predictor = TRAINERS[library](training, Path(folder, "forest"))
        self.test = load_rows(f"{folder}/test.npy")
        np.save(f"{folder}/leaves.npy", np.ascontiguousarray(self.predictor(self.test)(), dtype=np.uint32))
        return {"version": version(library)}

    def apply(self) -> Reply:
        leaves, timing = timed(self.predictor(self.test))
        return {**timing, "cells": leaves.size}


def main() -> None:
    peer = Peer()
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(getattr(peer, request.pop("call"))(**request)), flush=True)


if __name__ == "__main__":
    main()
