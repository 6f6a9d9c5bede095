// What another program needs to know to launch an exported shader. docs/export.md gives the format.
#pragma once

#include "ir/function.hpp"
#include "runtime/arguments.hpp"

namespace tessel::api {

/// A kernel that has been fitted to a target.
struct Prepared {
  ir::Function function;
  std::vector<lang::Site> sites;
  std::vector<lang::Parameter> parameters;
  ir::Extents block;
  /// Whether its grid is a Grid::cover.
  bool covers;
};

/// By slot, a name for it in source code, such as "argument1_size".
std::vector<std::string> slot_names(const Prepared& shader);

/// How a language's kernels are launched.
struct Convention {
  std::string_view language;
  std::string_view entry;
  /// "uniform", "buffer", "parameter", "push_constants" or "address".
  std::string_view words_in;
  /// Whether buffers have numbers. Otherwise their addresses are among the words.
  bool has_bindings = true;
};

std::string describe(const Prepared& shader, const Convention& convention);

}  // namespace tessel::api
