// Devices that run a kernel's exported source. Only tests have them, and only by name.
#pragma once

#include <string>
#include <vector>

#include "ir/bindings.hpp"
#include "runtime/dispatch.hpp"

namespace tessel::test {

/// "msl:0", "hip32:0" and "hip64:0", on the stand-ins. None if those cannot run here.
std::vector<std::string> add_stand_in_devices();
/// "nvcc:0", on the emulator, and "nvcc:1" on a GPU if there is one. None without nvcc.
std::vector<std::string> add_nvcc_devices();

/// What a launch needs to know of a kernel in a kind of C++.
struct Parameters {
  explicit Parameters(const ir::Function& kernel)
      : threads(kernel.interface.block[0]),
        words(kernel.interface.words),
        buffers(ir::bindings_of(kernel)) {}

  /// There is at least one.
  std::vector<std::uint32_t> words_for(std::span<const std::uint64_t> slots,
                                       const ir::Extents& blocks,
                                       const runtime::Dispatch& part) const {
    std::vector<std::uint32_t> values(std::max<std::size_t>(words.size(), 1));
    for (std::size_t i = 0; i < words.size(); ++i)
      values[i] = runtime::value_of(words[i], slots, blocks, part);
    return values;
  }

  unsigned threads;
  std::vector<ir::Word> words;
  std::vector<ir::Binding> buffers;
};

/// The most blocks in a dispatch along each axis, as CUDA has it.
inline constexpr ir::Extents dispatch_limit = {0x7fffffff, 0xffff, 0xffff};

}  // namespace tessel::test
