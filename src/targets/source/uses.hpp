// Which values can be written where they are used, and need no name.
#pragma once

#include <vector>

#include "ir/function.hpp"

namespace tessel::source {

/// Counts only the uses that are written. A loop's results share the variables of its carried
/// values, so a break does not write a result that no one reads, nor one that is in place.
class Uses {
 public:
  explicit Uses(const ir::Function& kernel);

  bool is_used(const ir::Node& value) const { return counts_[value.id] != 0; }
  bool is_used_once(const ir::Node& value) const { return counts_[value.id] == 1; }
  /// Whether it is used in a region within its own.
  bool is_used_far(const ir::Node& value) const { return is_far_[value.id]; }
  /// The break at the end of a loop's body, if it leaves with what the next round would start with.
  const ir::Node* closing_break(const ir::Node& loop) const;
  /// Whether a break writes this result of its loop.
  bool is_read(const ir::Node& result) const { return is_read_[result.id]; }

 private:
  void count(ir::Operands values, const ir::Region& where);
  void count_region(const ir::Region& region, const ir::Node* loop);

  std::vector<std::uint32_t> counts_;
  std::vector<bool> is_far_;
  std::vector<bool> is_read_;
};

}  // namespace tessel::source
