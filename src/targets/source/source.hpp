// The source writer: a shader as text in any language for which there is a Dialect.
#pragma once

#include "targets/source/dialect.hpp"

namespace tessel::source {

struct Options {
  /// Argument slots that have no name here are given numbers.
  std::span<const std::string> slot_names = {};
  /// Whether the text is only for a dispatch that starts its grid, and need not ask where it is.
  bool starts_grid = false;
};

/// Takes what `make_shader` gives.
std::string write(const ir::Function& kernel, const Dialect& dialect, const Options& options = {});

}  // namespace tessel::source
