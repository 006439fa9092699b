# The Ollama that scripts/run starts when none answers. On a Mac this build uses the GPU too.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - ollama=0.24.0=cpu*
