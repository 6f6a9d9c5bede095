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
    Symbol* symbol;
    std::size_t depth;
  };

  /// The innermost is last.
  std::unordered_map<std::string_view, std::vector<Meaning>> meanings_;
  std::vector<std::string_view> declared_;
  /// Where each open scope starts in `declared_`.
  std::vector<std::size_t> starts_;
};

}  // namespace tessel::msl
