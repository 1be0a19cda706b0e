"""Exact principal components. One fit serves every size, since a smaller code is a larger one's start."""

import time
from typing import Any

import numpy as np
import scipy
from coders import Model, flat, serve
from numpy.typing import NDArray
from scipy.linalg import eigh


def train(rows: NDArray[Any], size: int) -> Model:
    start = time.perf_counter()
    centred = flat(rows)
    mean = centred.mean(axis=0, dtype=np.float64).astype(np.float32)
    centred -= mean
    _, vectors = eigh(centred.T @ centred, driver="evd", overwrite_a=True)
    axes = np.ascontiguousarray(vectors.T[::-1][:size])
    return Model(
        encode=lambda given, count: (flat(given) - mean) @ axes[:count].T,
        decode=lambda codes: codes @ axes[: codes.shape[1]] + mean,
        seconds=time.perf_counter() - start,
    )


if __name__ == "__main__":
    serve({"version": f"NumPy {np.__version__} and SciPy {scipy.__version__}"}, train)
