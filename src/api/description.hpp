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

/// `words_in` says where the shader finds its words: "uniform", "push_constants" or "address".
std::string describe(const Prepared& shader, std::string_view language, std::string_view words_in);

}  // namespace tessel::api
