// CUDA C++ and HIP, which differ in their warps and in a few intrinsics.
#pragma once

#include "ir/profile.hpp"
#include "targets/source/dialect.hpp"

namespace tessel::cuda_cpp {

ir::Profile cuda_profile();
/// Throws an ArgumentError unless a warp has 32 or 64 lanes.
ir::Profile hip_profile(unsigned warp_size);

/// For kernels that have been lowered for those profiles. The words are the first parameter, a
/// struct, and the buffers follow as `ir::bindings_of` lists them. Shared memory is static.
const source::Dialect& cuda_dialect();
const source::Dialect& hip_dialect();

}  // namespace tessel::cuda_cpp
