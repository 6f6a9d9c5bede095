// Arithmetic on a counted loop's index that follows the loop's direction and never wraps.
#pragma once

#include <optional>
#include <utility>

#include "ir/builder.hpp"

namespace tessel::passes {

/// Nothing unless all the bounds are constants.
inline std::optional<std::uint64_t> trip_count(const ir::LoopBounds& bounds, bool is_signed) {
  for (const ir::Node* bound : {bounds.begin, bounds.end, bounds.stride, bounds.descending}) {
    if (!bound->is_constant()) return std::nullopt;
  }
  const std::uint64_t bias = is_signed ? bounds.begin->type.sign_bit() : 0;
  std::uint64_t low = bounds.begin->attribute ^ bias;
  std::uint64_t high = bounds.end->attribute ^ bias;
  if (bounds.descending->is_constant(1)) std::swap(low, high);
  // A zero stride stands only behind a check that has failed.
  if (low >= high || bounds.stride->attribute == 0) return 0;
  return (high - low - 1) / bounds.stride->attribute + 1;
}

struct Counting {
  ir::Builder& builder;
  ir::LoopBounds bounds;
  bool is_signed;

  /// Whether the index reaches `a` before `b`.
  ir::Node* before(ir::Node* a, ir::Node* b) const {
    const ir::Op less = is_signed ? ir::Op::slt : ir::Op::ult;
    return builder.select(bounds.descending, builder.binary(less, b, a),
                          builder.binary(less, a, b));
  }

  /// `index`, moved on by `distance`.
  ir::Node* advanced(ir::Node* index, ir::Node* distance) const {
    ir::Node* back = builder.binary(ir::Op::sub, builder.constant(index->type, 0), distance);
    return builder.binary(ir::Op::add, index, builder.select(bounds.descending, back, distance));
  }

  /// From an index that is short of the end, as an unsigned number.
  ir::Node* way_left(ir::Node* index) const {
    ir::Node* back = builder.binary(ir::Op::sub, index, bounds.end);
    return builder.select(bounds.descending, back, builder.binary(ir::Op::sub, bounds.end, index));
  }

  /// The limit before which an index can move on by `distance` and still be short of the end.
  ir::Node* end_less(ir::Node* distance) const {
    using ir::Op;
    const ir::Type type = distance->type;
    const std::uint64_t lowest = is_signed ? type.sign_bit() : 0;
    ir::Node* floor = builder.binary(Op::add, distance, lowest);
    ir::Node* ceiling = builder.binary(Op::sub, builder.constant(type, lowest - 1), distance);
    ir::Node* up = builder.binary(is_signed ? Op::smax : Op::umax, bounds.end, floor);
    ir::Node* down = builder.binary(is_signed ? Op::smin : Op::umin, bounds.end, ceiling);
    return builder.select(bounds.descending, builder.binary(Op::add, down, distance),
                          builder.binary(Op::sub, up, distance));
  }
};

}  // namespace tessel::passes
