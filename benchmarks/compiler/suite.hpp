// The compiler suite: ten kernels against other compilers, and the costs around a kernel.
#pragma once

#include <string>
#include <string_view>

#include <tessel/tessel.hpp>

#include "compiler/problem.hpp"
#include "report.hpp"

namespace bench {

/// The kind of a device, from its name.
Machine machine_of(std::string_view device_name);

/// Makes the CUDA peers run on the same GPU as `device`. Throws `Unavailable` if they cannot.
void share_gpu_with_peers(const tessel::Device& device);

/// Checks the results of Tessel and of each peer, then times them.
Row measure_kernel(const tessel::Device& device, Case id);

/// A launch of a compiled kernel that does next to nothing.
Row measure_cached_launch(const tessel::Device& device);
/// Compiling GELU and running it once, in a fresh process with the driver's cache off.
Row measure_first_launch(const tessel::Device& device);
/// Tracing and optimising 100,000 operations, against 10,000.
Row measure_trace_scaling(const tessel::Device& device);
/// Compiling the README's example, against five standard headers.
Row measure_compile_time(const tessel::Device& device);

/// The part of a measurement that needs a fresh process. It prints its numbers for its parent.
void run_probe(const std::string& probe, const std::string& argument);

}  // namespace bench
