// What the form of a floating-point expression says of its value.
#pragma once

#include "ir/function.hpp"

namespace tessel::ir {

/// A number that `value` is never less than, though it may be a NaN. A sum of squares and a
/// positive constant has one, which spares a maths function its path for subnormal arguments.
double lower_bound(const Node& value);

}  // namespace tessel::ir
