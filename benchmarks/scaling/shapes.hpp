// Kernels that can be made as long as one likes, each by repeating one kind of thing.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include <tessel/tessel.hpp>

namespace bench {

struct KernelShape {
  std::string_view name;
  /// How many times the larger of the two kernels that are compared repeats its part.
  unsigned count;
  void (*kernel)(tessel::Slice<const float> in, tessel::Slice<float> out, tessel::U32 bound,
                 unsigned count);
};

std::span<const KernelShape> kernel_shapes();

/// Takes "SHAPE TARGET COUNT". Prints the seconds and the bytes that writing its code takes.
void probe_scaling(const std::string& request);

}  // namespace bench
