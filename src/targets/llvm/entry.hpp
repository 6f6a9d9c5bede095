// The function that runs a row of blocks.
#pragma once

#include "targets/llvm/code.hpp"
#include "targets/llvm/llvm.hpp"

namespace tessel::llvm {

/// Fills the function of `code` as an Entry, and gives the scratch bytes that it needs.
std::size_t write_entry(Code& code, const ir::Function& kernel, const Processor& processor);

}  // namespace tessel::llvm
