#include "ir/float_bounds.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ir/fold.hpp"

namespace tessel::ir {
namespace {

constexpr double unbounded = -std::numeric_limits<double>::infinity();
/// How many nodes one question may look at.
constexpr int query_budget = 24;

/// Rounding is monotonic, so adding what is not negative never lowers a number.
double bound_of_sum(double a, double b) { return a >= 0 && b >= 0 ? std::max(a, b) : unbounded; }

double bound_of(const Node& value, int& budget) {
  if (--budget < 0) return unbounded;
  const auto of = [&](std::size_t position) { return bound_of(*value.operand(position), budget); };
  const auto of_product = [&] {
    return value.operand(0) == value.operand(1) || (of(1) >= 0 && of(0) >= 0) ? 0 : unbounded;
  };
  switch (value.op) {
    case Op::constant: return std::fmax(float_value(value.type, value.attribute), unbounded);
    case Op::fabs:
    case Op::unsigned_to_float: return 0;
    case Op::fmul: return of_product();
    case Op::fadd: {
      const double right = of(1);
      return bound_of_sum(of(0), right);
    }
    case Op::fma: {
      const double product = of_product();
      return bound_of_sum(product, of(2));
    }
    case Op::fmax: return value.operand(1)->is_constant() ? of(1) : unbounded;
    default: return unbounded;
  }
}

}  // namespace

double lower_bound(const Node& value) {
  int budget = query_budget;
  return bound_of(value, budget);
}

}  // namespace tessel::ir
