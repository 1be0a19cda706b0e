"""Times pandas.read_csv on one file, and prints the result as JSON."""

import json
import sys
import time
from importlib import import_module

pandas = import_module("pandas")
start = time.perf_counter()
frame = pandas.read_csv(sys.argv[1])
seconds = time.perf_counter() - start
print(json.dumps({"seconds": seconds, "shape": frame.shape, "version": pandas.__version__}))
