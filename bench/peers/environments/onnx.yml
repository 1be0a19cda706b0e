# scikit-learn grows the trees that ONNX Runtime walks.
channels: [conda-forge]
dependencies:
  - python=3.12
  - scikit-learn
  - onnx
  - onnxruntime=*=*cpu
