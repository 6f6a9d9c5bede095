// Finds conflicting accesses of one threadgroup that nothing orders, whichever of them ran first.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace tessel::stand_in {

/// The accesses to one address space. It remembers a few for each word, so that it may miss a race
/// among many, but reports none that is not there.
class Races {
 public:
  enum class Effect : std::uint8_t {
    read,
    /// A write of what is already there. It conflicts only with a write of something else.
    repeat,
    write,
    /// A write that another thread has repeated, after which either may read.
    agreed_write,
  };

  struct Access {
    int line = 0;
    std::uint32_t time = 0;
    std::uint16_t thread = 0;
    /// A bit for each byte of the word.
    std::uint8_t bytes : 4 = 0;
    bool atomic : 1 = false;
    Effect effect = Effect::read;
  };

  struct Conflict {
    Access earlier;
    bool across_barrier;
  };

  Races(unsigned threads, unsigned warp_size)
      : warp_size_(static_cast<int>(warp_size)), threads_(threads) {}

  /// `orders` tells whether the barrier's flags name this address space.
  void barrier(bool orders);
  void warp_barrier(unsigned thread, bool orders);
  void fence(unsigned thread, bool beyond_warp);

  /// Records an access to the 4-byte word with this number.
  std::optional<Conflict> access(std::uint64_t word, Access access);

 private:
  struct Cell {
    std::uint32_t tag = 0;
    std::array<Access, 5> accesses;
  };

  /// When a thread last passed each kind of event.
  struct Times {
    std::uint32_t fence = 0;
    std::uint32_t warp_fence = 0;
    std::uint32_t warp_barrier = 0;
  };

  bool same_warp(const Access& a, const Access& b) const {
    return (a.thread ^ b.thread) < warp_size_;
  }
  bool ordered(const Access& earlier, const Access& later) const;
  bool across_barrier(const Access& earlier, const Access& later) const;
  int worth_keeping(const Access& earlier, const Access& later) const;

  int warp_size_;
  std::uint32_t now_ = 1;
  /// Accesses before this time are ordered before all that follow.
  std::uint32_t settled_ = 1;
  std::uint32_t last_barrier_ = 1;
  std::vector<Times> threads_;
  std::vector<Cell> cells_;
};

}  // namespace tessel::stand_in
