// Runs Metal source on the host, and finds the faults that a GPU might hide.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "stand_in/finding.hpp"

namespace tessel::stand_in {

struct Dispatch {
  std::array<unsigned, 3> threadgroups{1, 1, 1};
  std::array<unsigned, 3> threads_per_threadgroup{1, 1, 1};
  /// By slot. Alignment is judged by the host's addresses, up to 16 bytes.
  std::map<unsigned, std::span<std::byte>> buffers{};
  /// The length of `[[threadgroup(0)]]`, which Metal wants to be a multiple of 16.
  std::size_t threadgroup_bytes = 0;
  bool check_races = true;
  /// The loop iterations that the threads of one threadgroup may make in all.
  std::uint64_t iteration_limit = std::uint64_t{1} << 30;
};

/// A compiled kernel. Copies share it, and their runs take turns.
class MetalShader {
 public:
  /// Throws a `Finding` if the source does not compile or binds its slots wrongly.
  MetalShader(std::string_view source, std::string_view entry);

  /// Runs the threadgroups in order, x fastest. Throws the first `Finding`.
  void run(const Dispatch& dispatch) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

/// What the text alone shows to be wrong, in all of its kernels. It needs no compiler.
std::vector<Finding> lint(std::string_view source);

}  // namespace tessel::stand_in
