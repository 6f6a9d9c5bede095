// The ten cases as Tessel kernels.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include <tessel/tessel.hpp>

#include "compiler/problem.hpp"

namespace bench {

/// A case's data on a device.
struct Buffers {
  std::array<tessel::Buffer<float>, 3> inputs;
  tessel::Buffer<std::uint32_t> out;
};

/// Buffers of the right sizes, with unspecified contents.
Buffers allocate(const tessel::Device& device, const Shape& shape);

/// Zeroes the output, and sets up the case's launch.
Contender tessel_contender(const tessel::Device& device, const Shape& shape, const Buffers& buffers,
                           tessel::Bounds bounds);

/// The code of the launch that `tessel_contender` makes.
std::string tessel_code(const tessel::Target& target, const Shape& shape, const Buffers& buffers,
                        tessel::Bounds bounds);

/// The kernel of the GELU case, in which a thread takes `run` neighbouring values.
void gelu(tessel::Slice<const float> in, tessel::Slice<float> out, unsigned run);

}  // namespace bench
