// Finds the structure to which a node belongs.
#pragma once

#include "ir/function.hpp"

namespace tessel::passes {

/// By node id: the structure that defines a result, a carried value or an index, and for any other
/// node the structure directly around it, if there is one.
inline std::vector<const ir::Node*> find_owners(const ir::Function& function) {
  std::vector<const ir::Node*> owners(function.node_count());
  walk(function.body(), [&](const ir::Node& node) {
    if (node.structure == nullptr) return;
    const auto own = [&](ir::Operands nodes) {
      for (const ir::Node* owned : nodes) owners[owned->id] = &node;
    };
    own(node.structure->results);
    own(node.structure->carried);
    if (node.is_counted_loop()) own({node.structure->index});
    for (const ir::Region& region : node.regions()) own(region.nodes);
  });
  return owners;
}

}  // namespace tessel::passes
