# Nearest neighbours and product quantisation.
channels: [conda-forge]
dependencies:
  - python=3.12
  - numpy
  - faiss-cpu
  # With threads of its own, OpenBLAS spins against Faiss's, and training takes many times as long.
  - libopenblas=*=*openmp*
