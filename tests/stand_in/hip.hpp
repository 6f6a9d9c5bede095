// Runs HIP source on the host, with the checks that Metal source gets.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "stand_in/finding.hpp"

namespace tessel::stand_in {

/// A compiled kernel, whose parameters are pointers, perhaps after one struct. Copies share it,
/// and their runs take turns.
class HipKernel {
 public:
  /// `warp_size` is 32, which defines `__GFX11__`, or 64, which defines `__GFX9__`.
  /// Throws a `Finding` if the source does not compile.
  HipKernel(std::string_view source, std::string_view entry, unsigned warp_size);

  /// Runs the blocks in order, x fastest. Throws the first `Finding`.
  /// `first_parameter` holds the struct, and is empty if the kernel has none.
  void run(std::array<unsigned, 3> blocks, unsigned threads_x,
           std::span<const std::byte> first_parameter,
           const std::vector<std::span<std::byte>>& buffers) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace tessel::stand_in
