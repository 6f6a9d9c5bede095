// The generations of GPU for which PTX is written.
#pragma once

#include <cstddef>

namespace tessel::nvptx {

inline constexpr unsigned warp_size = 32;

struct Architecture {
  unsigned capability;
  /// The first version of PTX that knows it: 78 means 7.8.
  unsigned version;
  /// In a block that opts in.
  std::size_t shared_kibibytes;
  /// Of a typical part.
  unsigned processor_count;
  std::size_t memory_gibibytes;
};

/// The newest one whose code runs on this capability. Throws an ArgumentError if there is none.
const Architecture& architecture_for(unsigned capability);

}  // namespace tessel::nvptx
