#include "lower/vectors.hpp"

#include <algorithm>

namespace tessel::lower {

using namespace ir;

Node* element_address(Builder& builder, Node* first, Type element, Node* index) {
  const Stride stride{static_cast<std::uint16_t>(element.element().bytes()), 0};
  return builder.make(Op::offset, first->type, {first, index}, encode(stride));
}

Node* new_temporary(Builder& builder, Type type) {
  return builder.base(builder.function().interface.add_memory(
      {.space = Space::local, .bytes = type.bytes(), .alignment = 16, .contents = nullptr}));
}

/// Each part is stored whole where the last one's chosen lanes ended.
Node* compress_in_parts(Builder& builder, Node* value, Node* mask, const Profile& profile) {
  const Type type = value->type;
  const unsigned widest = profile.features.simd_bytes / type.element().bytes();
  const unsigned step =
      profile.has({.op = Op::compress, .type = type.with_lanes(widest), .operands = {}}) ? widest
                                                                                         : 1;
  const std::uint64_t access = encode(Access{type.element().bytes()});
  Node* room = new_temporary(builder, type);
  Node* count = builder.constant(i32, 0);
  for (unsigned first = 0; first < type.lanes; first += step) {
    const unsigned lanes = std::min(step, type.lanes - first);
    const auto part = [&](Node* whole) {
      return builder.make(Op::permute, whole->type.with_lanes(lanes),
                          {whole, builder.sequence(lanes, first)});
    };
    Node* chosen =
        lanes == 1 ? part(value)
                   : builder.make(Op::compress, type.with_lanes(lanes), {part(value), part(mask)});
    builder.make(Op::store, none, {element_address(builder, room, type, count), chosen}, access);
    Node* more =
        builder.make(Op::popcount, i64, {builder.make(Op::mask_to_bits, i64, {part(mask)})});
    count = builder.binary(Op::add, count, builder.make(Op::trunc, i32, {more}));
  }
  return builder.select(builder.binary(Op::ult, builder.sequence(type.lanes), count),
                        builder.make(Op::load, type, {room}, access), builder.constant(type, 0));
}

}  // namespace tessel::lower
