// The other compilers. Each is optional: the functions of one that is missing throw `Unavailable`.
#pragma once

#include <cstring>
#include <memory>

#include "compiler/problem.hpp"
#include "report.hpp"

namespace bench {

Contender openmp_contender(const Problem& problem);
Contender ispc_contender(const Problem& problem);
Contender pocl_contender(const Problem& problem);
Contender nvcc_contender(const Problem& problem);
/// Only saxpy, the reduction and matmul, on Vulkan's software device.
Contender glsl_contender(const Problem& problem);
/// The same three, on WebGPU's.
Contender wgsl_contender(const Problem& problem);

/// An empty OpenMP parallel region.
Job openmp_empty_region();

/// The seconds that PoCL takes to build GELU and run it once on `count` values.
double pocl_first_launch(unsigned count);

/// Makes the CUDA peers of this thread run on the given GPU, in its primary context.
void cuda_select_device(int index);

/// The driver's copy of `bytes` within the GPU: the limit for kernels that stream.
Job cuda_device_copy(std::size_t bytes);
/// The memory in use on the GPU, by all programs.
std::size_t cuda_used_bytes();

/// A bare cuLaunchKernel of one warp that stores a word for each thread.
Job cuda_bare_launch();

/// What a kernel on the host is given. Inputs that the case lacks are null.
struct HostArguments {
  const float* a;
  const float* b;
  const float* c;
  void* out;
  int n;
};

/// A contender that calls `kernel` on the problem's own inputs.
inline Contender host_contender(const Problem& problem, void (*kernel)(const HostArguments*)) {
  const auto input = [&](std::size_t i) {
    return i < problem.inputs.size() ? problem.inputs[i].data() : nullptr;
  };
  const auto out = std::make_shared<HostArray>(problem.outputs);
  const HostArguments arguments{input(0), input(1), input(2), out->data(),
                                static_cast<int>(problem.n)};
  return {.job = {.launch = [=] { kernel(&arguments); }}, .results = [out] {
            Words words(out->values().size());
            std::memcpy(words.data(), out->data(), out->bytes());
            return words;
          }};
}

}  // namespace bench
