// Compiles a shader to LLVM bitcode, and keeps the result in the build folder.
#pragma once

#include <string>

#include "stand_in/program.hpp"

namespace tessel::stand_in {

/// Gives unoptimised bitcode, whose blocks are in the order of the source, or throws a `Finding`.
std::string bitcode_of(Language language, const std::string& source);

}  // namespace tessel::stand_in
