// From text to a tree and back, and the rules that a module must keep.
#pragma once

#include <tessel/ptx/ast.hpp>

namespace tessel::ptx {

/// How deep scopes and expressions may nest. Each operator of a chain counts as a level.
inline constexpr unsigned max_nesting = 1000;
/// After so many errors, `parse` and `check` stop.
inline constexpr std::size_t max_errors = 100;

struct Parsed {
  /// With errors, it has the statements that could be read.
  Module module;
  std::vector<Diagnostic> errors;
};

/// Syntax only: the text may be a fragment with no header, or with undeclared names.
Parsed parse(std::string text, std::string name = "<ptx>");

/// Symbols, operands, modifiers, and what the version and the target allow.
std::vector<Diagnostic> check(const Module& module);

/// The errors that `load` would throw. It holds the tree of only one function at a time.
std::vector<Diagnostic> check(const Source& source);

/// Parses and checks. Throws `InvalidModule` if either finds an error.
Module load(std::string text, std::string name = "<ptx>");

/// The module in its standard form, with its comments.
std::string to_string(const Module& module);
std::string to_string(const Statement& statement);
std::string to_string(const Expression& expression);

}  // namespace tessel::ptx
