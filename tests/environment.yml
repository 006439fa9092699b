# The real programs that the end-to-end tests put around the daemon.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - ollama=0.24.0=cpu*
  - nodejs=22
  - python=3.12
  - pip
  - curl
