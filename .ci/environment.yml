# The linters.
channels:
  - conda-forge
  - nodefaults
dependencies:
  # clang-tidy reads the precompiled header, so it must be the very build of the compiler.
  - clang-tools=22.1.0
  - libclang-cpp22.1=22.1.0
  - shellcheck=0.11
  - ruff=0.16
  - mypy=1
