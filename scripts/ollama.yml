# The Ollama that scripts/run starts when none answers.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - ollama=0.24.0
