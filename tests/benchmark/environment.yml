# What the daemon is measured against.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - nginx=1.31
  - python=3.12
  - pip
