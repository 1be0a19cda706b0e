"""Finds each query's nearest rows with scikit-learn: exact_search.py FOLDER."""

import sys
import time
from pathlib import Path

import numpy as np
from sklearn.neighbors import NearestNeighbors


def main() -> None:
    folder = Path(sys.argv[1])
    rows, queries = (np.load(folder / f"{name}.npy") for name in ("rows", "queries"))
    count, power = np.load(folder / "search.npy").astype(int)
    # Bytes would take a slower path.
    rows, queries = (cells.astype(np.result_type(cells, np.float32)) for cells in (rows, queries))
    start = time.process_time()
    search = NearestNeighbors(n_neighbors=count, algorithm="brute", p=power).fit(rows)
    distances = search.kneighbors(queries)[0]
    np.save(folder / "seconds.npy", [time.process_time() - start])
    np.save(folder / "furthest.npy", distances[:, -1].astype(float))


if __name__ == "__main__":
    main()
