- id: cuda-lint
  name: cuda-lint
  description: Find host/device mistakes in CUDA C/C++
  entry: cuda-lint --affected
  language: rust
  # The extensions that a run over a folder reads, so that both report the same. pre-commit's types miss some.
  files: '(?i)\.(cu|cuh|h|hh|hpp|hxx|inl|ipp|tcc|tpp|c|cc|cpp|cxx|hip|py|ipynb)$'
  # One process reads the project once, and uses every core itself.
  require_serial: true
