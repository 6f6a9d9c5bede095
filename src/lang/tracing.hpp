// Calls a function of the language once, and gives what it did as IR.
#pragma once

#include <functional>

#include "ir/function.hpp"
#include "lang/site.hpp"

namespace tessel::lang {

/// A run-time parameter of a kernel. It takes the next argument slots: one for a scalar; an address
/// and a size for a slice; an address and each dimension's extent and stride for a tensor.
struct Parameter {
  enum class Form : std::uint8_t { scalar, slice, tensor };

  Form form;
  Kind kind;
  std::uint8_t rank = 0;
  /// A bit for each dimension whose stride is 1.
  std::uint8_t unit_strides = 0;
};

struct Settings {
  Features features;
  ir::Extents block = {1, 1, 1};
  Math math = Math::standard;
  Bounds bounds = Bounds::checked;
  /// Whether threads past the extents in the cover slots exit at once.
  bool covering = false;
  std::vector<Parameter> parameters;
  /// The line of the launch.
  SourceLocation where;
};

struct Traced {
  /// It has variables and jumps. Its memories are the Report, the buffers in order, and the arrays.
  ir::Function function;
  std::vector<Site> sites;
};

Traced trace(const Settings& settings, const std::function<void()>& body);

}  // namespace tessel::lang
