"""Finds each query's nearest rows with Faiss's flat and HNSW indexes: faiss_search.py FOLDER."""

import sys
import time
from pathlib import Path

import faiss
import numpy as np

LINKS = 16
CANDIDATES = 32


def main() -> None:
    folder = Path(sys.argv[1])
    rows, queries = (np.load(folder / f"{name}.npy").astype(np.float32) for name in ("rows", "queries"))
    count = int(np.load(folder / "search.npy")[0])
    graph = faiss.IndexHNSWFlat(rows.shape[1], LINKS)
    graph.hnsw.efSearch = CANDIDATES
    for name, index in {"flat": faiss.IndexFlatL2(rows.shape[1]), "hnsw": graph}.items():
        start = time.process_time()
        index.add(rows)
        built = time.process_time()
        found = index.search(queries, count)[1]
        np.save(folder / f"{name}-seconds.npy", [built - start, time.process_time() - built])
        np.save(folder / f"{name}.npy", np.linalg.norm(rows[found] - queries[:, None], axis=2).astype(float))


if __name__ == "__main__":
    main()
