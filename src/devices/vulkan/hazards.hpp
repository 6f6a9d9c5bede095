// The memory that commands have used since the last barrier. A command needs a new barrier only if
// it writes some of that, or reads what they have written.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "devices/vulkan/heap.hpp"

namespace tessel::vulkan {

struct Use {
  Range range;
  bool writes;
};

class Hazards {
 public:
  bool needs_barrier(const Use& use) const {
    return count_ > uses_.size() ||
           std::ranges::any_of(std::span(uses_).first(count_), [&](const Use& earlier) {
             return (use.writes || earlier.writes) &&
                    use.range.first < earlier.range.first + earlier.range.bytes &&
                    earlier.range.first < use.range.first + use.range.bytes;
           });
  }

  void add(const Use& use) {
    if (count_ < uses_.size()) uses_.at(count_) = use;
    ++count_;
  }

  void clear() { count_ = 0; }

 private:
  /// Past this many, a barrier costs less than the search.
  std::array<Use, 64> uses_{};
  std::size_t count_ = 0;
};

}  // namespace tessel::vulkan
