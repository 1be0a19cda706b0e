"""Answers for the real libraries: one JSON request a line in, one JSON reply a line out."""

import json
import sys
import traceback
import warnings
from pathlib import Path

import numpy as np
from edges import edge_rows
from forests import save_refused, train_all

DECODED_ROWS = 300


def save_case(model, folder):
    folder.mkdir()
    sample, trees = model.sample, list(model.trees())
    model.save(folder / model.file)
    leaves = model.leaves(sample.rows)
    edges = edge_rows(model, trees, leaves)
    np.save(folder / "rows.npy", sample.rows)
    np.save(folder / "rows-leaves.npy", leaves)
    np.save(folder / "edges.npy", edges)
    edge_leaves = model.leaves(edges)
    np.save(folder / "edges-leaves.npy", edge_leaves)
    # Most edge rows share a code, and decoding it again would show nothing new.
    np.save(
        folder / "distinct-leaves.npy",
        np.unique(np.concatenate([leaves[:DECODED_ROWS], edge_leaves]), axis=0),
    )
    if sample.names is not None:
        sample.given(sample.rows).to_csv(folder / "rows.csv", index=False)
    thresholds = [set() for _ in sample.rows.T]
    for nodes in trees:
        for node in nodes.values():
            thresholds[node.column].add(node.threshold)
    return {
        "folder": str(folder),
        "file": str(folder / model.file),
        "options": model.options,
        "names": sample.names,
        "labels": {c: [str(label) for label in labels] for c, labels in sample.labels.items()},
        "thresholds": [len(column) for column in thresholds],
    }


class Oracle:
    def prepare(self, folder, tables):
        self.models = train_all(Path(tables))
        save_refused(Path(folder))
        cases = [
            {"name": name, **save_case(model, Path(folder, str(place)))}
            for place, (name, model) in enumerate(self.models.items())
        ]
        return {"cases": cases}

    def leaves(self, name, rows, output):
        np.save(output, self.models[name].leaves(np.load(rows)))
        return {}


def main():
    oracle = Oracle()
    # scikit-learn sums the rows to look for NaN, and huge cells overflow that sum.
    np.seterr(invalid="ignore", over="ignore")
    warnings.filterwarnings("ignore", ".*booster=.* is deprecated")
    # The libraries print their warnings.
    replies, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        request = json.loads(line)
        try:
            reply = getattr(oracle, request.pop("call"))(**request)
        except (ValueError, TypeError):
            reply = {"error": traceback.format_exc()}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
