// Which values the threads of a block, or of a warp, all have, counting those that are idle. Unlike
// passes::Uniformity it trusts no memory and no user, as a browser's compiler does not.
#pragma once

#include "passes/flow.hpp"

namespace tessel::lower::shader {

/// From the most threads to the fewest.
enum class Group : std::uint8_t { block, warp, thread };

class Agreement {
 public:
  Agreement(const ir::Function& function, bool has_subgroups);

  /// The threads that have the same value, or that take the same way through a structure.
  Group among(const ir::Node& node) const { return static_cast<Group>(groups_[node]); }
  /// The threads that must reach a node, and all that it holds, together.
  Group needed_by(const ir::Node& node) const;

 private:
  void visit(const ir::Node& node);
  void visit_structure(const ir::Node& node);
  void narrow(const ir::Node& node, Group group);

  const ir::Function& function_;
  Group warp_;
  passes::Flow groups_;
};

}  // namespace tessel::lower::shader
