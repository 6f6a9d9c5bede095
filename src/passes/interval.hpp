// Sets of integers that wrap around.
#pragma once

#include "ir/operations.hpp"
#include "ir/type.hpp"

namespace tessel::passes {

/// The values of an integer type that are congruent to some number from `low` to `high`, and whose
/// low `zero_bits` bits are zero. Sums and products of such sets need no care for overflow.
struct Interval {
  __extension__ using Wide = __int128;

  Wide low = 0;
  Wide high = -1;
  int zero_bits = 0;

  static Interval exactly(std::uint64_t value);
  static Interval up_to(std::uint64_t maximum) { return {0, maximum, 0}; }

  /// An empty set is that of a value which no thread computes.
  bool is_empty() const { return low > high; }
  bool is_only(Wide value) const { return low == value && high == value; }
  /// The same values or more, as numbers within the type's unsigned or signed range.
  Interval as(ir::Type type, bool is_signed) const;
};

/// The results of an operation on operands of type `source`; `b` is ignored if it has only one.
Interval transfer(ir::Op op, ir::Type result, ir::Type source, const Interval& a,
                  const Interval& b);
/// Whether `transfer` knows more of this operation than that any result is possible.
bool has_transfer(ir::Op op);

Interval join(ir::Type type, const Interval& a, const Interval& b);
Interval meet(ir::Type type, const Interval& a, const Interval& b);

enum class Relation : std::uint8_t { less, at_most, greater, at_least, unequal };

/// Those of `value` that stand in this relation to one of `other`.
Interval restrict_to(Relation relation, bool is_signed, ir::Type type, const Interval& value,
                     const Interval& other);

/// The values that the index of a counted loop takes.
Interval index_range(bool is_signed, ir::Type type, const Interval& begin, const Interval& end,
                     const Interval& stride, const Interval& descending);

}  // namespace tessel::passes
