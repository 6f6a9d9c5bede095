// What the functions of a module declare and use.
#pragma once

#include <map>

#include <tessel/ptx/ast.hpp>

namespace tessel::ptx {

struct ParameterSummary {
  std::string name;
  Type type = Type::b32;
  /// 0 for an unsized array.
  std::uint64_t bytes = 0;
  std::uint32_t alignment = 0;
};

struct FunctionSummary {
  std::string name;
  bool is_entry = false;
  std::vector<ParameterSummary> parameters = {};
  /// How many virtual registers of each type its body declares.
  std::map<Type, std::uint64_t> registers = {};
  /// The static shared variables that it, or any function that it names, declares or names; with
  /// the padding that their alignment needs in the order of the text.
  std::uint64_t shared_bytes = 0;
  /// Whether an unsized `.extern .shared` array is among them.
  bool uses_dynamic_shared = false;
  /// The `.local` variables of its own body.
  std::uint64_t local_bytes = 0;
  /// How often each mnemonic stands in its own body.
  std::map<std::string, std::uint64_t, std::less<>> instructions = {};
};

/// One for each function that has a body, in the order of the text.
std::vector<FunctionSummary> summarize(const Module& module);

}  // namespace tessel::ptx
