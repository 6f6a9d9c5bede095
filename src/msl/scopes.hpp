// What each name means at the place that the parser has reached.
#pragma once

#include "msl/tree.hpp"

namespace tessel::msl {

class Scopes {
 public:
  void open() { starts_.push_back(declared_.size()); }
  void close();

  /// Refuses a name that the innermost scope has, or one whose meaning the analysis relies on.
  void declare(Symbol& symbol);
  /// Null if the shader does not declare it.
  Symbol* find(std::string_view name) const;

 private:
  struct Meaning {
    Symbol* symbol = nullptr;
    std::size_t depth = 0;
  };

  std::pmr::monotonic_buffer_resource arena_;
  /// The innermost of each name.
  std::pmr::unordered_map<std::string_view, Meaning> meanings_{&arena_};
  /// For each declaration in scope, its entry there and what that held before.
  std::vector<std::pair<Meaning*, Meaning>> declared_;
  /// Where each open scope starts in `declared_`.
  std::vector<std::size_t> starts_;
};

}  // namespace tessel::msl
