#include "msl/scopes.hpp"

#include <fmt/core.h>

#include "msl/types.hpp"

namespace tessel::msl {

void Scopes::close() {
  for (; declared_.size() > starts_.back(); declared_.pop_back()) {
    *declared_.back().first = declared_.back().second;
  }
  starts_.pop_back();
}

void Scopes::declare(Symbol& symbol) {
  const std::string_view name = symbol.name->text;
  // A function joins Metal's overloads, and these load a matrix or write to an argument.
  const bool hides_effects =
      symbol.role == Symbol::Role::function && is_one_of(name, {"simdgroup_load", "frexp", "swap"});
  if (hides_effects || is_scalar_name(name)) {
    refuse(*symbol.name, fmt::format("ambiguous: Metal declares '{}' too", name));
  }
  Meaning& meaning = meanings_[name];
  if (meaning.symbol != nullptr && meaning.depth == starts_.size()) {
    refuse(*symbol.name, fmt::format("ambiguous: '{}' is declared twice in one scope", name));
  }
  declared_.emplace_back(&meaning, meaning);
  meaning = {&symbol, starts_.size()};
}

Symbol* Scopes::find(std::string_view name) const {
  const auto found = meanings_.find(name);
  return found == meanings_.end() ? nullptr : found->second.symbol;
}

}  // namespace tessel::msl
