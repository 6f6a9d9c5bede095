// Calls the kernels of kernels.ispc, and gives them the task system that ISPC leaves to its user.
#include <cstdint>
#include <cstdlib>
#include <thread>

#include "compiler/peers/peers.hpp"

extern "C" {

using Kernel = void(const bench::HostArguments*);
Kernel ispc_saxpy, ispc_gelu, ispc_black_scholes, ispc_mandelbrot, ispc_n_body, ispc_stencil,
    ispc_reduction, ispc_histogram, ispc_transpose, ispc_matmul;

// Every kernel has one `launch` along one axis, so its handle is simply its block of arguments.
void* ISPCAlloc(void** handle, std::int64_t size, std::int32_t alignment) {
  const auto rounded = static_cast<std::size_t>((size + alignment - 1) / alignment * alignment);
  return *handle = std::aligned_alloc(static_cast<std::size_t>(alignment), rounded);
}

void ISPCLaunch(void** /*handle*/, void* function, void* data, int count, int /*count_y*/,
                int /*count_z*/) {
  using Task = void(void* data, int thread, int threads, int task, int tasks, int x, int y, int z,
                    int count_x, int count_y, int count_z);
  auto* task = reinterpret_cast<Task*>(function);
  // Long runs of tasks keep the prefetcher going, and there are enough to even out the load.
  static const int cores = static_cast<int>(std::thread::hardware_concurrency());
  const int run = count / (16 * cores) + 1;
#pragma omp parallel for schedule(dynamic, run)
  for (int i = 0; i < count; ++i) {
    task(data, 0, 1, i, count, i, 0, 0, count, 1, 1);  // no kernel asks which thread runs it
  }
}

void ISPCSync(void* handle) { std::free(handle); }

}  // extern "C"

namespace bench {

Contender ispc_contender(const Problem& problem) {
  constexpr std::array kernels = {ispc_saxpy,     ispc_gelu,    ispc_black_scholes, ispc_mandelbrot,
                                  ispc_n_body,    ispc_stencil, ispc_reduction,     ispc_histogram,
                                  ispc_transpose, ispc_matmul};
  return host_contender(problem, kernels[static_cast<std::size_t>(problem.id)]);
}

}  // namespace bench
