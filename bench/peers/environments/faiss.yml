# Nearest neighbours and product quantisation.
channels: [conda-forge]
dependencies:
  - python=3.12
  - numpy
  - faiss-cpu
