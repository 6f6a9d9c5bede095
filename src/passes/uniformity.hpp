// Which values are the same in all the threads of a block, or of a warp, that compute them.
#pragma once

#include "ir/function.hpp"

namespace tessel::passes {

enum class Among : std::uint8_t { block, warp };

class Uniformity {
 public:
  explicit Uniformity(const ir::Function& function, Among among = Among::block);

  /// For a branch or a loop: whether the threads that reach it all take the same way through it.
  bool is_uniform(const ir::Node& node) const { return !divergent_[node.id]; }
  /// A barrier that some of a block's live threads may miss, or null.
  const ir::Node* find_divergent_barrier(const ir::Region& region) const;

 private:
  bool is_agreed(const ir::Node& node) const;
  void visit(const ir::Node& node);
  void visit_loop(const ir::Node& loop);
  bool any_divergent(ir::Operands nodes) const;
  void mark_if(bool divergent, const ir::Node& node);

  const ir::Function& function_;
  Among among_;
  std::vector<bool> divergent_;
  bool changed_ = false;
};

}  // namespace tessel::passes
