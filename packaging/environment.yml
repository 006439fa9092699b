# What slim.cmake needs. Away from Boost, conda-forge's SQLite comes without ICU.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libsqlite=3
  - patchelf
