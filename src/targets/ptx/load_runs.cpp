#include "targets/ptx/load_runs.hpp"

#include <algorithm>
#include <unordered_map>

namespace tessel::nvptx {
namespace {

using namespace ir;

/// Each holds registers until the run ends.
constexpr unsigned max_loads = 32;

}  // namespace

LoadRun find_load_run(const Function& kernel, Operands nodes) {
  // The longest chain of the run's loads that each value needs.
  std::unordered_map<const Node*, unsigned> depths;
  unsigned awaited = 0;
  unsigned held_back = 0;
  unsigned loads = 0;
  LoadRun run;
  std::size_t seen = 0;
  for (const Node* node : nodes) {
    const bool is_load = node->op == Op::load;
    const bool belongs = is_load ? kernel.memory_of(*node->operand(0)).counted_bytes != 0
                                 : node->op == Op::check || is_pure(node->op);
    if (is_load) ++loads;
    if (!belongs || loads == 0 || loads > max_loads) break;
    ++seen;
    unsigned depth = 0;
    for (const Node* operand : node->operands) {
      if (const auto found = depths.find(operand); found != depths.end())
        depth = std::max(depth, found->second);
    }
    awaited = std::max(awaited, depth);
    if (node->op == Op::check) held_back = awaited;
    if (is_load && held_back > depth) run = {seen, true};
    if (is_load || depth > 0) depths[node] = is_load ? depth + 1 : depth;
  }
  return run.gains ? run : LoadRun{std::max<std::size_t>(seen, 1)};
}

}  // namespace tessel::nvptx
