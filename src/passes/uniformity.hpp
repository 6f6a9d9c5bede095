// Which values are the same in all the threads of a block, or of a warp, that compute them.
#pragma once

#include "passes/flow.hpp"

namespace tessel::passes {

enum class Among : std::uint8_t { block, warp };

class Uniformity {
 public:
  explicit Uniformity(const ir::Function& function, Among among = Among::block);

  /// For a branch or a loop: whether the threads that reach it all take the same way through it.
  bool is_uniform(const ir::Node& node) const { return divergence_[node] == 0; }
  /// A barrier that some of a block's live threads may miss, or null.
  const ir::Node* find_divergent_barrier(const ir::Region& region) const;

 private:
  bool is_agreed(const ir::Node& node) const;
  void visit(const ir::Node& node);
  void visit_loop(const ir::Node& loop);
  void diverges_with(ir::Operands causes, const ir::Node& node);

  const ir::Function& function_;
  Among among_;
  Flow divergence_;
};

}  // namespace tessel::passes
