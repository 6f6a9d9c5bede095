// The source writer: a shader as text in any language for which there is a Dialect.
#pragma once

#include "targets/source/dialect.hpp"

namespace tessel::source {

/// Takes what `make_shader` gives. Argument slots that have no name here are given numbers.
std::string write(const ir::Function& kernel, const Dialect& dialect,
                  std::span<const std::string> slot_names = {});

}  // namespace tessel::source
