"""Fills a table's holes with missForest and with KNNImputer: imputers.py FOLDER."""

import sys
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import KNNImputer

Array = NDArray[np.float64]
TREES = 100
SWEEPS = 4


def miss_forest(rows: Array, is_label: NDArray[np.bool_]) -> Array:
    """The method of Stekhoven and Bühlmann, on scikit-learn's forests."""
    holes = np.isnan(rows)
    filled = rows.copy()
    for column, known in enumerate(rows.T):
        known = known[~holes[:, column]]
        usual = np.bincount(known.astype(int)).argmax() if is_label[column] else known.mean()
        filled[holes[:, column], column] = usual
    for _ in range(SWEEPS):
        for column in np.argsort(holes.sum(axis=0)):
            unknown, others = holes[:, column], np.delete(filled, column, axis=1)
            if not unknown.any():
                continue
            kind = RandomForestClassifier if is_label[column] else RandomForestRegressor
            forest = kind(TREES, max_features="sqrt", random_state=0)
            forest.fit(others[~unknown], filled[~unknown, column])
            filled[unknown, column] = forest.predict(others[unknown])
    return filled


def nearest(rows: Array, is_label: NDArray[np.bool_]) -> Array:
    """On standardised numbers, and a 0 or 1 for each label."""
    centre, spread = np.nanmean(rows, axis=0), np.nanstd(rows, axis=0) + 1e-12
    parts = []
    for column, cells in enumerate(rows.T[:, :, None]):
        if is_label[column]:
            parts.append(np.where(np.isnan(cells), np.nan, cells == np.arange(np.nanmax(cells) + 1)))
        else:
            parts.append((cells - centre[column]) / spread[column])
    ends = np.cumsum([part.shape[1] for part in parts])
    filled = np.split(KNNImputer().fit_transform(np.hstack(parts)), ends[:-1], axis=1)
    return np.column_stack(
        [
            part.argmax(axis=1) if is_label[column] else part[:, 0] * spread[column] + centre[column]
            for column, part in enumerate(filled)
        ]
    )


def main() -> None:
    folder = Path(sys.argv[1])
    rows, is_label = np.load(folder / "rows.npy"), np.load(folder / "labels.npy") > 0
    start = time.process_time()
    np.save(folder / "forest.npy", miss_forest(rows, is_label))
    np.save(folder / "seconds.npy", [time.process_time() - start])
    np.save(folder / "nearest.npy", nearest(rows, is_label))


if __name__ == "__main__":
    main()
