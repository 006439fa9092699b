# In place of ollama.yml where there is an NVIDIA GPU.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - ollama=0.24.0=cuda*
