// Sorts a launch's buffers into groups that may alias.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace tessel::runtime {

inline bool overlap(std::uint64_t a, std::size_t a_bytes, std::uint64_t b, std::size_t b_bytes) {
  return std::max(a, b) < std::min(a + a_bytes, b + b_bytes);
}

/// Two ranges are linked if they overlap and one is written. It keeps its room, so that a launch
/// does not use the heap.
class Overlaps {
 public:
  struct Range {
    std::uint64_t begin;
    std::uint64_t end;
    bool is_written;
  };

  explicit Overlaps(std::size_t count);

  /// Set these before `group`.
  std::span<Range> ranges() { return ranges_; }
  /// For each range, the first of those that it is linked to, directly or through others.
  std::span<const std::uint32_t> group();

 private:
  std::uint32_t first_linked(std::uint32_t range);
  void link(std::uint32_t a, std::uint32_t b);

  std::vector<Range> ranges_;
  /// The numbers of the ranges, by where they begin.
  std::vector<std::uint32_t> order_;
  /// For each range, itself or an earlier one of its group.
  std::vector<std::uint32_t> groups_;
  std::vector<std::uint32_t> readers_;
};

}  // namespace tessel::runtime
