# What Debian 12 lacks, or has too old: the benchmarks' peers.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - ispc
  - libhwy >=1.3
