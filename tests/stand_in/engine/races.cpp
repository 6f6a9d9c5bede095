#include "stand_in/engine/races.hpp"

#include <algorithm>

namespace tessel::stand_in {
namespace {

using Effect = Races::Effect;

/// A cell for each word of 64 KiB, which is all the threadgroup memory that there can be. Words
/// of device memory displace each other.
constexpr unsigned index_bits = 14;

bool changes(Effect effect) { return effect >= Effect::write; }

bool conflict(const Races::Access& earlier, const Races::Access& later) {
  if (earlier.atomic && later.atomic) return false;
  return changes(later.effect) || earlier.effect == Effect::write;
}

}  // namespace

void Races::barrier(bool orders) {
  last_barrier_ = ++now_;
  if (orders) settled_ = now_;
}

void Races::warp_barrier(unsigned thread, bool orders) {
  threads_[thread].warp_barrier = ++now_;
  if (orders) threads_[thread].warp_fence = now_;
}

void Races::fence(unsigned thread, bool beyond_warp) {
  threads_[thread].warp_fence = ++now_;
  if (beyond_warp) threads_[thread].fence = now_;
}

/// Both threads must have passed a fence since, though an atomic needs none before it. Whether
/// they also signalled to each other is not asked.
bool Races::ordered(const Access& earlier, const Access& later) const {
  const auto fence = same_warp(earlier, later) ? &Times::warp_fence : &Times::fence;
  return (earlier.time < threads_[earlier.thread].*fence) &&
         (later.atomic || earlier.time < threads_[later.thread].*fence);
}

bool Races::across_barrier(const Access& earlier, const Access& later) const {
  const std::uint32_t warp_barrier =
      std::min(threads_[earlier.thread].warp_barrier, threads_[later.thread].warp_barrier);
  return earlier.time < last_barrier_ || (same_warp(earlier, later) && earlier.time < warp_barrier);
}

/// Ranks what is lost if `later` takes the place of `earlier`.
int Races::worth_keeping(const Access& earlier, const Access& later) const {
  const bool covered = (earlier.bytes & ~later.bytes) == 0;
  const bool stands_for = changes(later.effect)
                              ? earlier.atomic >= later.atomic
                              : !changes(earlier.effect) && earlier.atomic == later.atomic;
  if (earlier.thread == later.thread && covered && stands_for) return 0;
  if (earlier.time < settled_) return 1;
  if (changes(earlier.effect)) return earlier.atomic ? 4 : 5;
  return same_warp(earlier, later) ? 2 : 3;
}

std::optional<Races::Conflict> Races::access(std::uint64_t word, Access access) {
  if (cells_.empty()) cells_.resize(std::size_t{1} << index_bits);
  const auto tag = static_cast<std::uint32_t>(word >> index_bits);
  Cell& cell = cells_[(word + (tag * 0x9e3779b1u >> (32 - index_bits))) % (1u << index_bits)];
  if (cell.tag != tag) cell = {tag, {}};
  access.time = now_;

  Access* place = nullptr;
  int least_worth = 6;
  for (Access& earlier : cell.accesses) {
    if (earlier.time >= settled_ && earlier.thread != access.thread &&
        (earlier.bytes & access.bytes) != 0 && conflict(earlier, access) &&
        !ordered(earlier, access)) {
      if (access.effect != Effect::repeat)
        return Conflict{earlier, across_barrier(earlier, access)};
      earlier.effect = Effect::agreed_write;
    }
    if (const int worth = worth_keeping(earlier, access); worth < least_worth) {
      least_worth = worth;
      place = &earlier;
    }
  }
  *place = access;
  return std::nullopt;
}

}  // namespace tessel::stand_in
