// The compiler suite: ten kernels against other compilers, and the costs around a kernel.
#pragma once

#include <string>

#include <tessel/tessel.hpp>

#include "report.hpp"

namespace bench {

/// A launch of a compiled kernel that does next to nothing.
Row measure_cached_launch(const tessel::Device& device);
/// A thousand such launches and a wait for them, and the memory that 100,000 leave behind.
Row measure_many_launches(const tessel::Device& device);
/// Compiling GELU and running it once, in a fresh process with the driver's cache off and Tessel's
/// empty. Then the same with the kernel in Tessel's cache.
Row measure_first_launch(const tessel::Device& device);
/// Tracing and optimising 100,000 operations, against 10,000.
Row measure_trace_scaling(const tessel::Device& device);
/// Compiling the README's example, against five standard headers.
Row measure_compile_time(const tessel::Device& device);

/// The part of a measurement that needs a fresh process. It prints its numbers for its parent.
void run_probe(const std::string& probe, const std::string& argument);

}  // namespace bench
