"""Faiss's product quantisation, plain or after a learnt rotation, with a byte for each part of a row."""

import time
from typing import Any

import faiss
import numpy as np
from coders import Model, flat, serve
from numpy.typing import NDArray


def train(rows: NDArray[Any], size: int, kind: str) -> Model:
    start = time.perf_counter()
    points = flat(rows)
    # "np" leaves out an ordering of the codes that only searches need.
    index = faiss.index_factory(points.shape[1], f"OPQ{size},PQ{size}np" if kind == "OPQ" else f"PQ{size}np")
    index.train(points)
    return Model(
        encode=lambda given, _: index.sa_encode(flat(given)),
        decode=index.sa_decode,
        seconds=time.perf_counter() - start,
    )


if __name__ == "__main__":
    serve({"version": f"Faiss {faiss.__version__} and NumPy {np.__version__}"}, train)
