# The linters.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22.1
  - shellcheck=0.11
  - ruff=0.16
  - mypy=1
