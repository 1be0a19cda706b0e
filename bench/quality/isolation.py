"""Scores rows with scikit-learn's IsolationForest: isolation.py FOLDER SPLITS."""

import sys
from pathlib import Path

import numpy as np
from sklearn.ensemble import IsolationForest


def main() -> None:
    folder = Path(sys.argv[1])
    for split in range(int(sys.argv[2])):
        forest = IsolationForest(random_state=split).fit(np.load(folder / f"seen-{split}.npy"))
        np.save(
            folder / f"scores-{split}.npy", -forest.score_samples(np.load(folder / f"scored-{split}.npy"))
        )


if __name__ == "__main__":
    main()
