// Takes the place of each peer that was not found when the build was configured.
#include "compiler/peers/peers.hpp"

namespace bench {

#if !BENCH_WITH_OPENMP
constexpr const char* no_openmp = "built without g++ and OpenMP";
Contender openmp_contender(const Problem& /*problem*/) { throw Unavailable(no_openmp); }
Job openmp_empty_region() { throw Unavailable(no_openmp); }
#endif

#if !BENCH_WITH_ISPC
Contender ispc_contender(const Problem& /*problem*/) {
  throw Unavailable("built without ispc, or without the OpenMP that runs its tasks");
}
#endif

#if !BENCH_WITH_POCL
constexpr const char* no_opencl = "built without OpenCL";
Contender pocl_contender(const Problem& /*problem*/) { throw Unavailable(no_opencl); }
double pocl_first_launch(unsigned /*count*/) { throw Unavailable(no_opencl); }
#endif

#if !BENCH_WITH_GLSL
Contender glsl_contender(const Problem& /*problem*/) {
  throw Unavailable("built without glslangValidator");
}
#endif

#if !BENCH_WITH_WGSL
Contender wgsl_contender(const Problem& /*problem*/) {
  throw Unavailable("built without wgpu-native");
}
#endif

#if !BENCH_WITH_NVCC
constexpr const char* no_nvcc = "built without nvcc";
Contender nvcc_contender(const Problem& /*problem*/) { throw Unavailable(no_nvcc); }
void cuda_select_device(int /*index*/) { throw Unavailable(no_nvcc); }
Job cuda_device_copy(std::size_t /*bytes*/) { throw Unavailable(no_nvcc); }
std::size_t cuda_used_bytes() { throw Unavailable(no_nvcc); }
Job cuda_bare_launch() { throw Unavailable(no_nvcc); }
#endif

}  // namespace bench
