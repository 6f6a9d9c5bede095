// The pure operations on numbers.
#pragma once

#include "ir/function.hpp"
#include "targets/spirv/module.hpp"

namespace tessel::spirv {

/// Gives the result of a node that has no address among its operands, whose ids these are.
Id write_arithmetic(Module& out, const ir::Node& node, const Words& operands);

}  // namespace tessel::spirv
