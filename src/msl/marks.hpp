// What a rewritten shader has, and a shader that is to be rewritten must not have.
#pragma once

#include "msl/lexer.hpp"

namespace tessel::msl {

struct Marks {
  std::vector<const Token*> pragmas;
  /// The word `threadgroup` in each `[[threadgroup(N)]]`.
  std::vector<const Token*> slots;
};

/// Looks at tokens only, so that it also answers for text that cannot be parsed.
Marks find_marks(const Tokens& tokens);

}  // namespace tessel::msl
