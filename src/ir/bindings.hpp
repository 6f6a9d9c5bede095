// The memories that a shader is given.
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

/// A block's shared memories, one after another in steps of 16 bytes.
struct SharedLayout {
  static constexpr std::uint64_t step = 16;

  explicit SharedLayout(const Function& shader);

  /// By memory, for those that are used.
  std::map<std::uint32_t, std::uint64_t> offsets;
  /// Of the step that `block_any` takes, if there is one.
  std::optional<std::uint64_t> vote;
  std::uint64_t bytes = 0;
};

}  // namespace tessel::ir
