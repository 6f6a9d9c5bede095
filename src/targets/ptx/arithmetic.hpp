// The instructions for pure operations.
#pragma once

#include "targets/ptx/emitter.hpp"

namespace tessel::nvptx {

void write_pure(Emitter& out, const ir::Node& node);

/// The instructions that set `result` to an operation on two values of a type.
std::string binary_instructions(const Emitter& out, ir::Op op, ir::Type type,
                                const std::string& result, const std::string& a,
                                const std::string& b);

}  // namespace tessel::nvptx
