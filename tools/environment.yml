# What Debian 12 lacks, or has too old: WebGPU, the software Vulkan device under it, and the
# benchmarks' peers.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - ispc
  - libhwy >=1.3
  - webgpu-headers
  - wgpu-native 27.*
