# Everything that compiles and links the daemon.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx=22.1.0 # with the next line, the very build of .ci/environment.yml
  - libclang-cpp22.1=22.1.0
  - compiler-rt=22.1
  - lld=22.1
  - cmake=4
  - ninja=1
  - ccache=4
  - libboost-devel=1.91
  - openssl=3
  - tomlplusplus=3.3
  - fmt=12.1 # spdlog 1.17 is built against this minor version
  - spdlog=1.17
  - cli11=2.7
  - libsqlite=3
  - libedit=3.1
  - gtest=1.17
  - rapidcheck=2023.4.13
