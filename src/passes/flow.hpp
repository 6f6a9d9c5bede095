// Spreads levels along links between values, as far as they go, in time that is linear in the
// links. Walking a function until nothing changes would take a walk for each value of a chain in a
// loop.
#pragma once

#include "ir/function.hpp"

namespace tessel::passes {

/// Every value starts at level 0. The order of the calls does not matter.
class Flow {
 public:
  using Level = std::uint8_t;

  Flow(const ir::Function& function, Level top) : top_(top), values_(function.node_count()) {}

  Level operator[](const ir::Node& node) const { return values_[node.id].level; }

  void raise(const ir::Node& node, Level least);
  /// Keeps `to` at least as high as `from`.
  void link(const ir::Node& from, const ir::Node& to) { link(from, to, top_); }
  /// The same, but it goes to the top if `from` is above `most`.
  void link(const ir::Node& from, const ir::Node& to, Level most);

 private:
  struct Link {
    const ir::Node* to;
    Level most;
    /// One more than the place of the next link from the same value; 0 for none.
    std::uint32_t next;
  };
  struct Value {
    Level level = 0;
    std::uint32_t first_link = 0;
  };

  void lift(const ir::Node& node, Level level);
  Level passed(const Link& link, Level level) const { return level > link.most ? top_ : level; }

  Level top_;
  std::vector<Value> values_;
  std::vector<Link> links_;
  /// Those whose links have yet to be followed.
  std::vector<std::uint32_t> risen_;
};

}  // namespace tessel::passes
