"""Forests whose files leave something open. Each request makes one, with its rows and their leaves."""

import json
import sys
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import scipy.sparse
import xgboost

ROWS = 400
SMALL = {"verbose": -1, "num_threads": 1, "min_data_in_leaf": 5, "min_data_per_group": 5, "cat_smooth": 1}


def column_of(random, labels=None, ordered=False, whole=None, gaps=0.0):
    """Gives the cells, and what each adds to the target."""
    if labels is None and whole is None:
        cells = random.normal(size=ROWS).round(2)
        return cells, cells
    places = random.integers(whole or len(labels), size=ROWS)
    effect = random.normal(size=places.max() + 1)[places]
    if whole:
        return places, effect
    is_missing = random.random(ROWS) < gaps
    return pd.Categorical.from_codes(np.where(is_missing, -1, places), labels, ordered), effect + is_missing


def frame_of(columns, seed):
    random = np.random.default_rng(seed)
    made = {name: column_of(random, **column) for name, column in columns.items()}
    frame = pd.DataFrame({name: cells for name, (cells, _) in made.items()})
    return frame, sum(effect for _, effect in made.values())


def lightgbm_frame(folder, columns, categories="auto", settings=None, seed=0):
    frame, target = frame_of(columns, seed)
    rows = lightgbm.Dataset(frame, target, categorical_feature=categories)
    booster = lightgbm.train({**SMALL, **(settings or {})}, rows, 6)
    booster.save_model(folder / "forest")
    frame.to_csv(folder / "rows.csv", index=False)
    # Later rows have a label that training lacked.
    for name in frame.select_dtypes("category"):
        if isinstance(frame[name].cat.categories[0], str):
            frame[name] = frame[name].cat.add_categories("new")
            frame.loc[::7, name] = "new"
    frame.to_csv(folder / "later.csv", index=False)
    return booster.predict(frame, pred_leaf=True)


def lightgbm_integers(folder, greatest, dtype):
    rows = np.random.default_rng(0).integers(greatest - 2000, greatest, size=(ROWS, 2)).astype(dtype)
    booster = lightgbm.train(SMALL, lightgbm.Dataset(rows, np.sin(rows % 1000).sum(axis=1)), 6)
    booster.save_model(folder / "forest")
    np.save(folder / "rows.npy", rows)
    return booster.predict(rows, pred_leaf=True)


def xgboost_leaves(folder, matrix, **settings):
    booster = xgboost.train({"nthread": 1, "max_depth": 4, **settings}, matrix, 6)
    (folder / "forest").write_bytes(booster.save_raw("json"))
    return booster.predict(matrix, pred_leaf=True)


def xgboost_without_labels(folder, columns):
    """Saved as before 3.1."""
    frame, target = frame_of(columns, 0)
    leaves = xgboost_leaves(folder, xgboost.DMatrix(frame, target, enable_categorical=True))
    saved = json.loads((folder / "forest").read_text())
    saved["learner"]["gradient_booster"]["model"].pop("cats", None)
    (folder / "forest").write_text(json.dumps(saved))
    frame.to_csv(folder / "rows.csv", index=False)
    codes = {name: frame[name].cat.codes for name in frame.select_dtypes("category")}
    frame.assign(**codes).to_csv(folder / "later.csv", index=False)
    return leaves


def xgboost_zeros(folder, cells, method, is_sparse):
    random = np.random.default_rng(0)
    counts = random.poisson(0.5, (ROWS, 4))
    rows = {
        "counts": counts,
        "flags": counts > 0,
        "reals": np.sign(counts) * random.normal(size=counts.shape),
    }
    rows = np.column_stack([rows[cells], random.normal(size=ROWS)])
    np.save(folder / "rows.npy", rows)
    given = scipy.sparse.csr_matrix(rows) if is_sparse else rows
    return xgboost_leaves(folder, xgboost.DMatrix(given, rows.sum(axis=1)), tree_method=method)


def main():
    replies, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        request = json.loads(line)
        leaves = globals()[request.pop("call")](Path(request.pop("folder")), **request)
        print(json.dumps({"leaves": leaves.astype(int).tolist()}), file=replies, flush=True)


if __name__ == "__main__":
    main()
