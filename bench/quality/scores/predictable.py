"""Tells which columns of a table the others predict: predictable.py FOLDER."""

import sys
from pathlib import Path

import lightgbm
import numpy as np

# The share of a column's error that LightGBM must remove on held-out rows.
LEAST_GAIN = 0.3


def main() -> None:
    folder = Path(sys.argv[1])
    rows = np.load(folder / "rows.npy")
    seen, unseen = rows[::2], rows[1::2]
    is_predicted = []
    for column, is_label in enumerate(np.load(folder / "labels.npy") > 0):
        known, truth = seen[:, column], unseen[:, column]
        kind = lightgbm.LGBMClassifier if is_label else lightgbm.LGBMRegressor
        model = kind(n_estimators=40, n_jobs=1, verbose=-1).fit(np.delete(seen, column, axis=1), known)
        guess = np.asarray(model.predict(np.delete(unseen, column, axis=1)))
        if is_label:
            error, base = np.mean(guess != truth), np.mean(np.bincount(known.astype(int)).argmax() != truth)
        else:
            error, base = np.mean(np.abs(guess - truth)), np.mean(np.abs(np.median(known) - truth))
        is_predicted.append(float(error < (1 - LEAST_GAIN) * base))
    np.save(folder / "predicted.npy", is_predicted)


if __name__ == "__main__":
    main()
