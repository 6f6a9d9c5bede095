// The buffers that a shader reaches.
#pragma once

#include "ir/function.hpp"

namespace tessel::ir {

struct Binding {
  std::uint32_t memory;
  /// The slot that holds its address.
  std::uint32_t slot;
  bool is_written;
};

/// In the order of their memories, so the Report comes first if it is used. Where buffers are
/// bound, the words are binding 0, and these are numbered from 1.
std::vector<Binding> bindings_of(const Function& shader);

}  // namespace tessel::ir
