// The memory of a launch, and the checks of each access to it.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "stand_in/engine/code.hpp"
#include "stand_in/engine/races.hpp"

namespace tessel::stand_in {

/// What unwritten threadgroup memory and inactive lanes hold: a NaN as half, bfloat and float.
inline constexpr std::uint64_t poison = 0xffa5ffa5ffa5ffa5;

class Memory {
 public:
  Memory(const Code& code, const Launch& launch, unsigned threads);

  void begin_threadgroup();
  /// `spaces` has the bit `1 << Space` for each address space that the event orders.
  void barrier(unsigned spaces);
  void warp_barrier(unsigned thread, unsigned spaces);
  void fence(unsigned thread, unsigned spaces, bool beyond_warp);

  /// Throws a `Finding` if the access is wrong. `written` is what a write will store, if known.
  void access(const Site& site, unsigned thread, std::span<const std::byte> bytes,
              const std::byte* written);

 private:
  struct Checked : Region {
    /// Its first word among those of its address space.
    std::uint64_t first_word = 0;
    bool may_race = false;
  };

  Checked* region_of(const Origin& origin);
  const Checked& region_holding(const Site& site, std::span<const std::byte> bytes);
  void check_races(const Site& site, unsigned thread, const Checked& region,
                   std::span<const std::byte> bytes, const std::byte* written);

  /// The launch's regions, and then the code's.
  std::vector<Checked> regions_;
  std::size_t bound_count_;
  /// For device and for threadgroup memory.
  std::array<Races, 2> races_;
};

}  // namespace tessel::stand_in
