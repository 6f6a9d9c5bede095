// Where a kernel splits into phases, and which values must be kept from one phase for another.
#pragma once

#include <functional>

#include "ir/function.hpp"

namespace tessel::llvm {

/// Whether a node stands between phases. Its region is the kernel's body, or holds a barrier.
bool is_boundary(const ir::Function& kernel, const ir::Node& node);
/// Visits what a node and all the nodes within it use.
void visit_operands(const ir::Node& node, const std::function<void(ir::Node*)>& visit);
/// The node itself, or a structure's results.
ir::Values defined_by(ir::Node* node);

class Crossings {
 public:
  /// Without phases, nothing crosses.
  Crossings(const ir::Function& kernel, bool has_phases);

  bool operator()(const ir::Node* node) const { return values_[node->id].crosses; }
  /// The carried value that this one replaces after the other's last use, or null. They can share
  /// their room.
  const ir::Node* predecessor(const ir::Node* node) const { return values_[node->id].predecessor; }

 private:
  struct Life {
    /// The phase that computes it, or 0.
    unsigned phase = 0;
    unsigned defined_at = 0;
    unsigned last_used_at = 0;
    bool crosses = false;
    const ir::Node* predecessor = nullptr;
  };

  void use(const ir::Node* node);
  void scan(const ir::Region& region);
  void pair_carried_values(const ir::Node& loop);

  const ir::Function& kernel_;
  std::vector<Life> values_;
  unsigned phase_ = 1;
  unsigned position_ = 0;
};

}  // namespace tessel::llvm
