# The networks of the paper suite. bench/paper/README.md says how to get a build for a GPU.
channels: [conda-forge]
dependencies:
  - python=3.12
  - numpy
  - pytorch-cpu
