# Apart from the other peers, because it needs an older scikit-learn. It exists for x86-64 only.
channels: [conda-forge]
dependencies:
  - python=3.12
  - scikit-learn<1.8
  - scikit-learn-intelex
