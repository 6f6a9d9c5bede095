#include "msl/scratch.hpp"

#include <fmt/core.h>

#include "msl/types.hpp"

namespace tessel::msl {
namespace {

/// `layout_of` stops counting above this.
constexpr std::uint64_t largest_budget = std::uint64_t{1} << 30;

std::uint64_t bytes_of(const Symbol& variable) {
  const std::optional<Layout> layout = layout_of(variable.type);
  if (variable.type.is_c_array) {
    refuse(*variable.name, fmt::format("'{}' is declared with brackets; Slang writes array<T, N>",
                                       variable.name->text));
  }
  if (!layout || layout->alignment > scratch_alignment) {
    refuse(*variable.name, fmt::format("the size of '{}' is unknown, or its alignment is over {}",
                                       variable.name->text, scratch_alignment));
  }
  return layout->bytes;
}

}  // namespace

const Part* Scratch::find(const Symbol* variable) const {
  if (variable == nullptr) return nullptr;
  const auto found = std::ranges::lower_bound(parts, variable->name, {},
                                              [](const Part& part) { return part.variable->name; });
  return found != parts.end() && found->variable == variable ? &*found : nullptr;
}

std::vector<const Symbol*> static_variables(const Function& kernel) {
  std::vector<const Symbol*> variables;
  for_each_node(*kernel.body, [&](const Node& node) {
    if (node.kind != Kind::variable) return;
    const Type& type = node.symbol->type;
    if (type.space == Space::threadgroup && type.pointers == 0 && !type.is_reference) {
      variables.push_back(node.symbol);
    }
  });
  return variables;
}

Scratch lay_out(const std::vector<const Symbol*>& variables, std::uint64_t budget) {
  budget = std::min(budget, largest_budget);
  Scratch scratch;
  const Symbol* first_over = nullptr;
  std::uint64_t end = 0;
  for (const Symbol* variable : variables) {
    scratch.parts.push_back({variable, end});
    end += bytes_of(*variable);
    scratch.bytes = round_up(end, scratch_alignment);
    if (scratch.bytes > budget && first_over == nullptr) first_over = variable;
  }
  if (first_over != nullptr) {
    refuse(*first_over->name,
           fmt::format("scratch of {} bytes exceeds the budget of {}; use a smaller tile, or raise "
                       "the budget and bind more",
                       scratch.bytes, budget));
  }
  for (const auto& [variable, offset] : scratch.parts) {
    if (offset % scratch_alignment == 0) continue;
    refuse(*variable->name,
           fmt::format("'{}' would start at byte {} of the scratch, off a {}-byte boundary; pad "
                       "what comes before it",
                       variable->name->text, offset, scratch_alignment));
  }
  return scratch;
}

}  // namespace tessel::msl
