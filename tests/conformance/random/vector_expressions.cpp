// The expressions that have vectors.
#include <bit>

#include "conformance/random/expressions.hpp"

namespace tessel::test::fuzz {
namespace {

Expression pinned_word(i64 value) { return pinned(constant(Type::u32, value)); }

}  // namespace

Expression Expressions::indices(u32 limit, u32 lanes, int depth) {
  Expression any_lanes = vector(Type::u32, lanes, depth);
  return pinned(binary(Op::modulo, std::move(any_lanes), pinned_word(limit)));
}

Expression Expressions::gather(u32 memory, Expression first, u32 size, u32 lanes, int depth) {
  Expression at = pinned(binary(Op::add, indices(size, lanes, depth), pinned(std::move(first))));
  return {Op::gather, program_.type_of(memory), memory, {std::move(at), mask(lanes, depth)}, lanes};
}

/// The first vector variable has room for every width, though not for every stride or type.
Expression Expressions::view(u32 lanes, int depth) {
  while (true) {
    const u32 memory = first_vector + dice_.below(2);
    Type type = program_.type_of(memory);
    const u32 bytes = program_.memories[memory].size * detail::byte_size(type);
    if (is_integer(type) && dice_.chance(30)) type = dice_.integer_type();
    const u32 size = bytes / detail::byte_size(type);
    const u32 stride = 1 + dice_.below(max_stride);
    const u32 span = (lanes - 1) * stride + 1;
    if (span > size || bytes % detail::byte_size(type) != 0) continue;
    Expression offset = dice_.chance(70) ? constant(Type::u32, dice_.below(size - span + 1))
                                         : below(size - span + 1, dice_.chance(40), depth);
    return {Op::view, type, memory, {std::move(offset)}, lanes, stride};
  }
}

Expression Expressions::vector_in(u32 memory, u32 lanes, int depth) {
  const bool is_shared_out = memory == vector_output;
  const u32 size = is_shared_out ? vector_slots : program_.memories[memory].size;
  const Expression first =
      pinned(is_shared_out ? binary(Op::multiply, pinned(read(global)), pinned_word(vector_slots))
                           : pinned_word(0));
  const u32 roll = dice_.below(100);
  if (roll < 25) return gather(memory, first, size, lanes, depth);
  if (roll < 40 && !is_shared_out) {
    Expression offset =
        dice_.chance(70) ? below(size + 4, false, depth) : converted(Type::u32, wild_index(depth));
    return {Op::tail, program_.type_of(memory), memory, {std::move(offset)}, lanes};
  }
  Expression offset = dice_.chance(50) ? pinned_word(dice_.below((size - lanes) / 4 + 1) * i64{4})
                                       : pinned(below(size - lanes + 1, dice_.chance(30), depth));
  Expression run{Op::run,
                 program_.type_of(memory),
                 memory,
                 {pinned(binary(Op::add, first, std::move(offset)))},
                 lanes};
  if (roll < 60) run.operands.push_back(mask(lanes, depth));
  return run;
}

Expression Expressions::vector_place(u32 lanes, int depth) {
  if (dice_.chance(45)) return view(lanes, depth);
  return vector_in(dice_.pick({vector_output, vector_output, vector_array}), lanes, depth);
}

Expression Expressions::mask(u32 lanes, int depth) {
  if (depth > 0 && dice_.chance(20)) {
    return {dice_.between(Op::logical_and, Op::logical_or),
            Type::boolean,
            0,
            {mask(lanes, depth - 1), mask(lanes, depth - 1)},
            lanes};
  }
  const Op op = dice_.between(Op::less, Op::not_equal);
  if (dice_.chance(50))
    return {op, Type::boolean, 0, {indices(3, lanes, depth - 1), pinned_word(1)}, lanes};
  const Type type = dice_.type();
  return {op,
          Type::boolean,
          0,
          {vector(type, lanes, depth - 1), vector(type, lanes, depth - 1)},
          lanes};
}

Expression Expressions::rearranged(Type type, u32 lanes, int depth) {
  const u32 roll = dice_.below(100);
  if (roll < 25 && lanes % 4 == 0) {
    return {Op::concatenate,
            type,
            0,
            {vector(type, lanes / 2, depth), vector(type, lanes / 2, depth)},
            lanes};
  }
  if (roll < 45 && lanes <= 4) {
    const auto bytes = [&] { return vector(dice_.pick({Type::i8, Type::u8}), 4 * lanes, depth); };
    return converted(type, {Op::dot4, Type::i32, 0, {bytes(), bytes()}, lanes});
  }
  if (roll < 60)
    return {Op::compress, type, 0, {vector(type, lanes, depth), mask(lanes, depth)}, lanes};
  const u32 from = width();
  return {Op::permute, type, 0, {vector(type, from, depth), indices(from, lanes, depth)}, lanes};
}

Expression Expressions::vector(Type type, u32 lanes, int depth) {
  const auto operand = [&] { return vector(type, lanes, depth - 1); };
  if (depth < 0 || dice_.chance(10)) {
    if (dice_.chance(25)) return {Op::splat, type, 0, {leaf(type, false)}, lanes};
    return converted(type,
                     {Op::iota, Type::u32, 0, {leaf(Type::u32, false)}, lanes, 1 + dice_.below(5)});
  }
  if (depth == 0 || dice_.chance(20)) {
    return converted(type, dice_.chance(50)
                               ? vector_place(lanes, depth - 1)
                               : vector_in(dice_.below(first_output), lanes, depth - 1));
  }
  const u32 roll = dice_.below(100);
  if (roll < 12) return converted(type, vector(dice_.type(), lanes, depth - 1));
  if (roll < 24)
    return {Op::select, type, 0, {mask(lanes, depth - 1), operand(), operand()}, lanes};
  if (roll < 42) return rearranged(type, lanes, depth - 1);
  return type == Type::boolean ? mask(lanes, depth - 1) : arithmetic(type, operand);
}

Expression Expressions::from_vector(int depth) {
  const u32 roll = dice_.below(100);
  if (roll < 30) {
    const u32 memory = first_vector + dice_.below(2);
    const u32 size = program_.memories[memory].size;
    return element(memory, dice_.chance(60) ? constant(Type::u32, dice_.below(size))
                                            : below(size, dice_.chance(30), depth));
  }
  const u32 lanes = width();
  if (roll < 50)
    return {dice_.between(Op::count, Op::first_set), Type::u32, 0, {mask(lanes, depth - 1)}};
  Type type = dice_.type();
  // Only halving fixes the order of a sum.
  if (type == Type::boolean || !std::has_single_bit(lanes)) type = dice_.integer_type();
  Expression reduced{
      dice_.between(Op::reduce_sum, Op::reduce_max), type, 0, {vector(type, lanes, depth)}};
  if (!detail::is_float(type)) return reduced;
  return pinned(binary(Op::add, std::move(reduced), pinned(constant(type, 0))));
}

}  // namespace tessel::test::fuzz
