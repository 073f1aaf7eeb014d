- id: cuda-lint
  name: cuda-lint
  description: Find host/device mistakes in CUDA C/C++
  entry: cuda-lint
  language: rust
  types_or: [cuda, c, c++]
  # The extensions that a run over a folder reads, so that both report the same.
  files: '(?i)\.(cu|cuh|h|hh|hpp|hxx|inl|c|cc|cpp|cxx)$'
  # One process reads the project once, and uses every core itself.
  require_serial: true
  minimum_pre_commit_version: '2.9.0'
