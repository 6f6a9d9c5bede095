// The names that are in scope. A range such as `%r<99>` is one entry, however long it is.
#pragma once

#include <array>
#include <unordered_map>

#include <tessel/ptx/ast.hpp>

namespace tessel::ptx {

/// A variable, a function, or else a label: plain, or of a prototype or a list of targets.
struct Symbol {
  const Declaration* declaration = nullptr;
  const Variable* variable = nullptr;
  const Function* function = nullptr;
  const Statement* label = nullptr;
  bool is_parameter = false;
  bool is_result = false;
  unsigned depth = 0;
  /// How many names a range has.
  std::uint32_t count = 0;
};

/// FNV-1a, which is quick on short names.
struct NameHash {
  using is_transparent = void;
  std::size_t operator()(std::string_view name) const {
    std::uint32_t hash = 2166136261U;
    for (const char c : name) hash = (hash ^ static_cast<unsigned char>(c)) * 16777619U;
    return hash;
  }
};

/// A name must live as long as its scope.
class Symbols {
 public:
  void open_scope() { scope_starts_.push_back(declared_.size()); }
  void close_scope();
  /// Gives the symbol of this scope that already has the name, and then declares nothing.
  Symbol* declare(std::string_view name, Symbol symbol, std::optional<std::uint32_t> range = {});
  const Symbol* find(std::string_view name) const;

 private:
  /// Innermost last.
  using Shadows = std::vector<Symbol>;
  using Names = std::unordered_map<std::string_view, Shadows, NameHash>;

  const Symbol* find_in_ranges(std::string_view name) const;

  Names singles_;
  Names ranges_;
  /// Entries of `ranges_` that were found lately, by the last character and the size of the name.
  mutable std::array<const Names::value_type*, 64> recent_ = {};
  /// Where each live symbol is: its map and its name.
  std::vector<std::pair<Names*, std::string_view>> declared_;
  std::vector<std::size_t> scope_starts_;
};

/// A register such as `%tid` or `%clock`.
struct SpecialRegister {
  std::string_view name;
  Type type;
  std::string_view requirement = {};
  bool is_vector = false;
  /// If it is not 0, the name is followed by a lower number.
  unsigned count = 0;
};

const SpecialRegister* find_special_register(std::string_view name);

}  // namespace tessel::ptx
