// Checks that a function is well typed and in SSA form.
#pragma once

#include "ir/function.hpp"

namespace tessel::ir {

/// Throws an InternalError that shows the function, if it breaks a rule.
void verify(const Function& function);

}  // namespace tessel::ir
