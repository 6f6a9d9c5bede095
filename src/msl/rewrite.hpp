// Carries a plan out.
//
// Each threadgroup variable becomes a reference into the scratch, so all that mentions it keeps its
// meaning. The integer indices stay too, since Slang reuses them after the loop.
#pragma once

#include "msl/plan.hpp"

namespace tessel::msl {

std::string rewrite(std::string_view source, const Tokens& tokens, const Plan& plan);

}  // namespace tessel::msl
