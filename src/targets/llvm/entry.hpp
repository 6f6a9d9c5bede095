// The function that runs a row of blocks.
#pragma once

#include "ir/function.hpp"
#include "targets/llvm/code.hpp"

namespace tessel::llvm {

/// Fills the function of `code` as an Entry, and gives the scratch bytes that it needs.
std::size_t write_entry(Code& code, const ir::Function& kernel, Isa isa);

}  // namespace tessel::llvm
