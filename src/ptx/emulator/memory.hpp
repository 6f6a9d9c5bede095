// Addresses, and the memory that kernels share.
//
// The top 24 bits of a generic address name a window: a state space, or one allocation. So finding
// an address takes one lookup, and no index within 512 GiB of a buffer lands in another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

namespace tessel::ptx::emulator {

/// What an instruction's address is relative to. `global` addresses are generic ones too.
enum class Window : std::uint8_t { generic, shared, local, constant, parameter, function, global };

inline constexpr unsigned window_shift = 40;

constexpr std::uint64_t start_of(Window window) {
  return window == Window::global
             ? 0
             : std::uint64_t{static_cast<std::uint8_t>(window)} << window_shift;
}

constexpr Window window_of(std::uint64_t address) {
  const std::uint64_t number = address >> window_shift;
  return number == 0 || number >= static_cast<std::uint8_t>(Window::global)
             ? Window::global
             : static_cast<Window>(number);
}

/// Above these bits, a shared address has 0 for the thread's own block, or else one more than the
/// rank of a block in the cluster.
inline constexpr unsigned rank_shift = 24;

constexpr std::uint32_t shared_offset(std::uint64_t address) {
  return static_cast<std::uint32_t>(address) & ((1U << rank_shift) - 1);
}

constexpr bool names_rank(std::uint64_t address) {
  return static_cast<std::uint32_t>(address) >> rank_shift != 0;
}

constexpr std::uint64_t in_rank(std::uint64_t address, unsigned rank) {
  return (address >> 32 << 32) + (std::uint64_t{rank + 1} << rank_shift) + shared_offset(address);
}

struct Allocation {
  std::byte* data = nullptr;
  std::uint64_t size = 0;
  bool is_writable = false;
  /// Empty if there is none here.
  std::string name = {};
};

class GlobalMemory {
 public:
  /// An allocation starts in the middle of its window, so that an address before it is known as
  /// such.
  static constexpr std::uint64_t middle = std::uint64_t{1} << (window_shift - 1);

  std::uint64_t attach(Allocation allocation);
  void detach(std::uint64_t address);

  /// The one in whose window the address lies. If there is none, it has no bytes.
  const Allocation& around(std::uint64_t address) const {
    const std::uint64_t number = address >> window_shift;
    return allocations_[number < allocations_.size() ? number : 0];
  }
  std::size_t window_count() const { return allocations_.size(); }
  /// From its start; very large before it.
  static std::uint64_t offset_of(std::uint64_t address) {
    return (address & (2 * middle - 1)) - middle;
  }

 private:
  std::vector<Allocation> allocations_ = std::vector<Allocation>(16);
  std::vector<std::size_t> vacant_;
};

/// Keeps memory attached for as long as it lives.
class Attachment {
 public:
  Attachment(GlobalMemory& memory, Allocation allocation)
      : memory_(memory), address_(memory.attach(std::move(allocation))) {}
  /// New memory, of zeros. Throws OutOfMemory.
  Attachment(GlobalMemory& memory, std::uint64_t bytes, const std::string& name);
  ~Attachment() { memory_.detach(address_); }
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;

  std::uint64_t address() const { return address_; }

 private:
  GlobalMemory& memory_;
  std::unique_ptr<void, void (*)(void*)> owned_ = {nullptr, std::free};
  std::uint64_t address_;
};

/// The variables of a state space, with a gap around each so that an overrun is seen.
class Layout {
 public:
  struct Variable {
    std::string name;
    std::uint32_t offset;
    std::uint32_t size;
  };

  struct Bounds {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };

  /// The limit is on its size with the gaps.
  explicit Layout(std::uint32_t limit) : limit_(limit) {}

  /// Gives its offset.
  std::uint32_t add(std::string name, std::uint64_t bytes, std::uint32_t alignment);
  /// Where the next would go.
  std::uint32_t next_offset(std::uint32_t alignment) const;

  bool holds(std::uint32_t offset, unsigned bytes) const {
    const Bounds bounds = bounds_around(offset, bytes);
    return offset - bounds.first < bounds.count;
  }
  /// Where an access of this size may start, in the variable whose page has this offset.
  Bounds bounds_around(std::uint32_t offset, unsigned bytes) const {
    if (offset / page >= pages_.size()) return {};
    const auto [first, count] = pages_[offset / page];
    return {first, count >= bytes ? count - bytes + 1 : 0};
  }
  /// Null if there is none.
  const Variable* nearest(std::uint32_t offset) const;
  std::size_t size() const { return pages_.size() * page; }
  /// Without the gaps.
  std::uint64_t used_bytes() const { return used_bytes_; }

 private:
  static constexpr std::uint32_t page = 1024;

  std::uint32_t limit_;
  std::vector<Variable> variables_;
  /// For each page, the bytes of the variable that is in it.
  std::vector<Bounds> pages_;
  std::uint64_t used_bytes_ = 0;
};

}  // namespace tessel::ptx::emulator
