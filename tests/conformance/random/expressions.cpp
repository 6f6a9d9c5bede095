// The scalar expressions.
#include "conformance/random/expressions.hpp"

#include "conformance/reference.hpp"

namespace tessel::test::fuzz {
namespace {

Expression word(i64 value) { return constant(Type::u32, value); }

/// Pins both operands as well.
Expression rigid(Op op, Expression a, Expression b) {
  return pinned(binary(op, pinned(std::move(a)), pinned(std::move(b))));
}

Expression scaled(Expression a, u32 factor, Expression offset) {
  return rigid(Op::add, rigid(Op::multiply, std::move(a), word(factor)), std::move(offset));
}

}  // namespace

Op Dice::between(Op first, Op last) {
  const auto number = static_cast<u32>(first);
  return static_cast<Op>(number + below(static_cast<u32>(last) - number + 1));
}

Type Dice::integer_type() {
  using enum Type;
  return pick({i8, u8, i16, u16, i32, u32, i64, u64});
}

Type Dice::type() {
  if (chance(30)) return pick({Type::u32, Type::i32});
  if (chance(55)) return integer_type();
  const Type other = pick({Type::boolean, Type::f16, Type::bf16, Type::f32, Type::f32, Type::f64});
  return other == Type::f64 && !features_.float64 ? Type::f32 : other;
}

u64 Dice::value(Type type) {
  return with_type(type, [&]<class T>(T) -> u64 {
    if (chance(10)) {
      static const std::vector<T> edges = reference::edge_values<T>();
      const T edge = edges[below(edges.size())];
      const bool is_kept = features_.subnormals || std::fpclassify(+edge) != FP_SUBNORMAL;
      return is_kept ? detail::bits_of<T>(edge) : 0;
    }
    if constexpr (std::same_as<T, bool>) {
      return below(2);
    } else if constexpr (FloatElement<T>) {
      return detail::bits_of(static_cast<T>((static_cast<double>(below(400)) - 100) / 10));
    } else {
      return detail::bits_of(static_cast<T>(chance(20) ? engine_() : u64{below(40)} - 4));
    }
  });
}

Expression constant(Type type, i64 value) {
  const auto bits = [&]<class T>(T) -> u64 { return detail::bits_of(static_cast<T>(value)); };
  return {Op::constant, type, with_type(type, bits)};
}

Expression read(u32 variable, Type type) { return {Op::variable, type, variable}; }

Expression converted(Type type, Expression value) {
  const u32 lanes = value.lanes;
  return value.type == type ? value : Expression{Op::cast, type, 0, {std::move(value)}, lanes};
}

Expression binary(Op op, Expression a, Expression b) {
  const u32 lanes = a.lanes;
  return {op, op >= Op::less ? Type::boolean : a.type, 0, {std::move(a), std::move(b)}, lanes};
}

Expression pinned(Expression e) {
  e.is_pinned = true;
  return e;
}

Expression Expressions::leaf(Type type, bool uniform) {
  if (dice_.chance(20)) return {Op::constant, type, dice_.value(type)};
  // The first tries insist on the type, which keeps casts from outnumbering all else.
  for (int attempt = 0;; ++attempt) {
    const Variable& variable = scope_[dice_.below(scope_.size())];
    if ((uniform && !variable.uniform) || (attempt < 3 && variable.type != type)) continue;
    return converted(type, read(variable.number, variable.type));
  }
}

Expression Expressions::arithmetic(Type type, const Operand& operand) {
  const bool is_float = detail::is_float(type);
  Expression a = operand();
  const u32 lanes = a.lanes;
  if (dice_.chance(18)) {
    const Op op =
        is_float ? dice_.between(Op::sqrt, Op::abs) : dice_.between(Op::negate, Op::bit_reverse);
    return {op, type, 0, {std::move(a)}, lanes};
  }
  if (is_float && detail::byte_size(type) >= 4 && dice_.chance(8))
    return {Op::fma, type, 0, {std::move(a), operand(), operand()}, lanes};
  const Op op = dice_.chance(35) ? dice_.between(Op::add, Op::multiply)
                                 : dice_.between(Op::add, is_float ? Op::max : Op::sub_sat);
  if ((op == Op::divide || op == Op::modulo) && dice_.chance(70))
    return binary(op, std::move(a), constant(type, dice_.pick({2, 3, 7, 10, 16, 641, -1, -5, -8})));
  Expression b = dice_.chance(15) ? Expression{Op::constant, type, dice_.value(type)} : operand();
  Expression result = binary(op, std::move(a), std::move(b));
  // Of two zeros, min and max may give either.
  if (!is_float || (op != Op::min && op != Op::max)) return result;
  return rigid(Op::add, std::move(result), constant(type, 0));
}

Expression Expressions::any(Type type, bool uniform, int depth) {
  if (depth <= 0 || dice_.chance(15)) return leaf(type, uniform);
  const auto operand = [&] { return any(type, uniform, depth - 1); };
  const u32 roll = dice_.below(100);
  if (roll < 22 && !uniform) return converted(type, load(depth - 1));
  if (roll < 32) return converted(type, any(dice_.type(), uniform, depth - 1));
  if (roll < 42) {
    return {dice_.pick({Op::select, Op::cond}),
            type,
            0,
            {condition(uniform, depth - 1), operand(), operand()}};
  }
  return type == Type::boolean ? condition(uniform, depth - 1) : arithmetic(type, operand);
}

Expression Expressions::condition(bool uniform, int depth) {
  const u32 roll = dice_.below(100);
  if (roll < 25 && depth > 0) {
    return {dice_.between(Op::logical_and, Op::logical_or),
            Type::boolean,
            0,
            {condition(uniform, depth - 1), condition(uniform, depth - 1)}};
  }
  const Op op = dice_.between(Op::less, Op::not_equal);
  if (roll < 65) {
    // These are true for some threads and false for others far more often than the rest.
    const u32 limit = 2 + dice_.below(5);
    return {op, Type::boolean, 0, {below(limit, uniform, depth), word(dice_.below(limit))}};
  }
  if (roll < 75 && !uniform)
    return {op, Type::boolean, 0, {read(thread), word(dice_.below(program_.threads()))}};
  const Type type = dice_.type();
  return {op, Type::boolean, 0, {any(type, uniform, depth), any(type, uniform, depth - 1)}};
}

Expression Expressions::below(u32 limit, bool uniform, int depth) {
  Expression value = any(Type::u32, uniform, depth);
  if (dice_.chance(50)) value = binary(Op::add, std::move(value), read(uniform ? block : global));
  const u32 roll = dice_.below(10);
  const Op op = roll == 0 ? Op::min : roll == 1 ? Op::bit_and : Op::modulo;
  return binary(op, std::move(value), pinned(word(op == Op::modulo ? limit : limit - 1)));
}

Expression Expressions::element(u32 memory, Expression index) const {
  return {Op::element, program_.type_of(memory), memory, {std::move(index)}};
}

Expression Expressions::own_index(u32 memory, int depth) {
  const u32 total = program_.blocks * program_.threads();
  Expression slot =
      dice_.chance(50) ? word(dice_.below(slots)) : below(slots, dice_.chance(50), depth);
  Expression own = read(global);
  if (dice_.chance(25)) {
    own = rigid(Op::add, rigid(Op::add, std::move(own), read(near_wrap)),
                word(0 - program_.near_wrap));
  }
  if (memory == first_output) return scaled(std::move(own), slots, std::move(slot));
  if (memory == first_output + 1) own = rigid(Op::subtract, word(total - 1), std::move(own));
  return scaled(std::move(slot), total, std::move(own));
}

Expression Expressions::own_element(u32 memory, int depth) {
  return element(memory, own_index(memory, depth));
}

Expression Expressions::record(int depth) {
  const u32 memory = dice_.pick({record_output, first_record, first_record + 1});
  const u32 size = program_.memories[memory].size;
  Expression index = memory == record_output ? own_index(memory, depth)
                     : size == 1             ? pinned(word(0))
                                             : below(size, dice_.chance(30), depth);
  return pinned({Op::record, Type::u32, memory, {std::move(index)}});
}

Expression Expressions::field(int depth) {
  Expression whole = record(depth);
  const u32 number = dice_.below(std::size(fields));
  const u32 count = fields[number].count;
  whole.operands.push_back(count == 1 ? pinned(word(0)) : below(count, dice_.chance(30), 0));
  return {Op::field, fields[number].type, whole.value, std::move(whole.operands), 0, number};
}

/// An input has room for four elements a thread, and 64 more.
Expression Expressions::input_index(u32 size, int depth) {
  switch (dice_.below(5)) {
    case 0: return binary(Op::add, read(global), below(64, true, depth));
    case 1: {
      const u32 stride = 1 + dice_.below(4);
      const Builtin position = dice_.pick({global, thread, x, y});
      return scaled(read(position), stride, word(dice_.below(64)));
    }
    case 2: return binary(Op::add, binary(Op::add, read(near_wrap), read(global)), word(64));
    default: return below(size, dice_.chance(25), depth);
  }
}

Expression Expressions::wild_index(int depth) {
  const Type type = dice_.chance(30) ? Type::u32 : dice_.integer_type();
  switch (dice_.below(4)) {
    case 0: return converted(type, binary(Op::add, read(near_wrap), read(global)));
    case 1:
      return binary(Op::subtract, converted(type, read(global)), constant(type, dice_.below(20)));
    case 2: return converted(type, scaled(read(global), 5, below(40, true, depth)));
    default: return any(type, false, depth);
  }
}

Expression Expressions::load(int depth) {
  if (mix_.records && dice_.chance(25)) return field(depth);
  if (mix_.vectors && dice_.chance(25)) return from_vector(depth);
  const u32 roll = dice_.below(100);
  const u32 number = roll < 55   ? dice_.below(first_output)
                     : roll < 80 ? first_array + dice_.below(vector_array - first_array)
                                 : first_output + dice_.below(first_counter - first_output);
  const Memory& memory = program_.memories[number];
  const Type type = program_.type_of(number);
  if (memory.space == Space::output) return own_element(number, depth);
  const u32 form = dice_.below(100);
  if (form < 20)
    return {Op::get_or, type, number, {wild_index(depth), any(type, false, depth - 1)}};
  if (form < 35) {
    const Expression index = converted(Type::u32, wild_index(depth));
    const Expression inside = binary(Op::less, index, word(memory.size));
    if (form < 25)
      return binary(Op::logical_and, inside, converted(Type::boolean, element(number, index)));
    return {Op::cond, type, 0, {inside, element(number, index), any(type, false, depth - 1)}};
  }
  if (memory.space == Space::input) return element(number, input_index(memory.size, depth));
  return element(number, form < 65 ? word(dice_.below(memory.size))
                                   : below(memory.size, dice_.chance(30), depth));
}

}  // namespace tessel::test::fuzz
