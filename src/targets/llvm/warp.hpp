// Operations across the lanes of a warp.
#pragma once

#include "targets/llvm/gang.hpp"

namespace tessel::llvm {

/// Defines a convergent node.
void write_convergent(Gang& gang, const ir::Node& node);

/// In every lane, the combination of a node's values in the active lanes of its group.
Value reduce(const Gang& gang, const ir::Node* node, unsigned warp, ir::Collective how);
Value scan(const Gang& gang, const ir::Node* node, unsigned warp, ir::Collective how);

}  // namespace tessel::llvm
