// The expansions that are written in the language, traced to functions that can be inlined.
#pragma once

#include "ir/function.hpp"
#include "lower/machine.hpp"

namespace tessel::lower {

/// An operation, with the types of its result and of its first operand.
struct HelperKey {
  ir::Op op;
  ir::Scalar result;
  ir::Scalar source;
  /// Whether it is an `fma` of another helper's, which need not round correctly in every case.
  bool is_inner = false;

  auto operator<=>(const HelperKey&) const = default;
};

/// A function in SSA form whose parameters are the operands, in order, and which yields the result.
///
/// There is one for each maths function, `fdiv` and `sqrt` in f32 and f64, for `fma`, and for
/// `fconvert` between small floats and f32. A conversion from an integer or from f64 to f32 rounds
/// to odd.
ir::Function trace_helper(const HelperKey& key, const Machine& machine);

}  // namespace tessel::lower
