"""Times a peer's trees: one JSON request a line in, one JSON reply a line out."""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from operator import attrgetter
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import ensemble

type Reply = dict[str, Any]
type Fit = Callable[[Any, Any, bool, dict[str, int]], Any]
type Encoder = Callable[[Any], Any]

WARM_UP_ROWS = 200


@dataclass
class Rows:
    """The same rows in the forms that the trees use as they are, so that no conversion is timed."""

    to_grow: Any
    to_apply: Any
    labels: Any


def timed[Result](work: Callable[[], Result]) -> tuple[Result, Reply]:
    start, processor_start = time.perf_counter(), time.process_time()
    result = work()
    return result, {
        "seconds": time.perf_counter() - start,
        "processorSeconds": time.process_time() - processor_start,
    }


def fit_sklearn(rows: Any, targets: Any, supervised: bool, options: dict[str, int]) -> Any:
    if supervised:
        return ensemble.RandomForestClassifier(**options).fit(rows, targets)
    forest = ensemble.RandomTreesEmbedding(max_depth=None, **options)
    # Its own fit also encodes the rows. This is the part of it that grows the trees.
    return super(ensemble.RandomTreesEmbedding, forest).fit(rows, targets)


def fit_intelex(rows: Any, targets: Any, supervised: bool, options: dict[str, int]) -> Any:
    from sklearnex import ensemble as intelex

    if supervised:
        return intelex.RandomForestClassifier(**options).fit(rows, targets)
    # It has no RandomTreesEmbedding. These are the trees that one grows, on random targets.
    return intelex.ExtraTreesRegressor(max_features=1, **options).fit(rows, targets)


def with_onnx(forest: Any) -> Encoder:
    from onnx_forest import onnx_encoder

    return onnx_encoder(forest)


# The `apply` of scikit-learn-intelex is scikit-learn's. Its own walk only gives the trees' mean.
LIBRARIES: dict[str, tuple[Fit, Callable[[Any], Encoder], list[str]]] = {
    "sklearn": (fit_sklearn, attrgetter("apply"), ["scikit-learn", "numpy"]),
    "intelex": (fit_intelex, attrgetter("predict"), ["scikit-learn-intelex", "scikit-learn", "numpy"]),
    "onnx": (fit_sklearn, with_onnx, ["onnxruntime", "scikit-learn"]),
}


class Peer:
    def __init__(self, library: str) -> None:
        self.fit, self.encoder_of, self.packages = LIBRARIES[library]
        self.rows: dict[str, Rows] = {}
        self.forest: Any = None
        self.encoder: Encoder | None = None
        self.seed = 0

    def versions(self) -> Reply:
        return {package: version(package) for package in self.packages}

    def load(self, name: str, path: str, labels: str | None = None, compressed: bool = False) -> Reply:
        stored = np.load(path)
        values = np.ascontiguousarray(stored.reshape(len(stored), -1), dtype=np.float32)
        self.rows[name] = Rows(
            to_grow=sparse.csc_matrix(values) if compressed else values,
            to_apply=sparse.csr_matrix(values) if compressed else values,
            labels=None if labels is None else np.load(labels),
        )
        return {}

    def warm(self, name: str) -> Reply:
        rows = self.rows[name]
        labels = None if rows.labels is None else rows.labels[:WARM_UP_ROWS]
        self._grow(rows.to_grow[:WARM_UP_ROWS], labels, trees=1, threads=1)
        return {}

    def grow(self, name: str, trees: int, threads: int = 1, keep: bool = False) -> Reply:
        """Rows with labels give supervised trees. Trees that are kept join the forest that `apply` uses."""
        rows = self.rows[name]
        forest, timing = self._grow(rows.to_grow, rows.labels, trees, threads)
        leaves = int(forest.estimators_[0].get_n_leaves())
        grown = len(forest.estimators_)
        if keep:
            if self.forest:
                forest.estimators_ += self.forest.estimators_
            self.forest = forest.set_params(n_jobs=1, n_estimators=len(forest.estimators_))
            self.encoder = None
        return {**timing, "trees": grown, "leaves": leaves}

    def apply(self, name: str, first: int, count: int, output: str | None = None) -> Reply:
        batch = self.rows[name].to_apply[first : first + count]
        encode = self.encoder = self.encoder or self.encoder_of(self.forest)
        codes, timing = timed(lambda: encode(batch))
        if output is not None:
            np.save(output, np.ascontiguousarray(codes, dtype=np.uint32))
        return {**timing, "rows": codes.shape[0], "trees": self.forest.n_estimators}

    def _grow(self, rows: Any, labels: Any, trees: int, threads: int) -> tuple[Any, Reply]:
        self.seed += 1
        supervised = labels is not None
        targets = labels if supervised else np.random.default_rng(self.seed).uniform(size=rows.shape[0])
        options = {"n_estimators": trees, "n_jobs": threads, "random_state": self.seed}
        return timed(lambda: self.fit(rows, targets, supervised, options))


def main() -> None:
    peer = Peer(sys.argv[1])
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(getattr(peer, request.pop("call"))(**request)), flush=True)


if __name__ == "__main__":
    main()
