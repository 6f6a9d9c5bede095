#include "random_expressions.hpp"

#include "reference.hpp"

namespace tessel::test::fuzz {
namespace {

Expression word(i64 value) { return constant(Type::u32, value); }

Expression scaled(Expression a, u32 factor, Expression offset) {
  return binary(Op::add, binary(Op::multiply, std::move(a), word(factor)), std::move(offset));
}

}  // namespace

Type Dice::type() {
  const Type any = chance(45) ? pick({Type::u32, Type::i32}) : types[below(std::size(types))];
  return any == Type::f64 && !features_.float64 ? Type::f32 : any;
}

u64 Dice::value(Type type) {
  return with_type(type, [&]<class T>(T) {
    if (chance(10)) {
      const std::vector<T> edges = reference::edge_values<T>();
      const T edge = edges[below(edges.size())];
      const bool is_kept = features_.subnormals || std::fpclassify(edge) != FP_SUBNORMAL;
      return is_kept ? detail::bits_of<T>(edge) : 0;
    }
    if constexpr (std::same_as<T, bool>) {
      return u64{below(2)};
    } else if constexpr (FloatElement<T>) {
      return detail::bits_of(static_cast<T>(static_cast<int>(below(400)) - 100) / 10);
    } else {
      return detail::bits_of(static_cast<T>(chance(20) ? engine_() : u64{below(40)} - 4));
    }
  });
}

Expression constant(Type type, i64 value) {
  const auto bits = [&]<class T>(T) { return detail::bits_of(static_cast<T>(value)); };
  return {Op::constant, type, with_type(type, bits)};
}

Expression read(u32 variable, Type type) { return {Op::variable, type, variable}; }

Expression converted(Type type, Expression value) {
  return value.type == type ? value : Expression{Op::cast, type, 0, {std::move(value)}};
}

Expression binary(Op op, Expression a, Expression b) {
  return {op, op >= Op::less ? Type::boolean : a.type, 0, {std::move(a), std::move(b)}};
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

Expression Expressions::arithmetic(Type type, bool uniform, int depth) {
  const Op last = detail::is_float(type) ? Op::max : Op::shift_right;
  const u32 first = static_cast<u32>(Op::add);
  const Op op = dice_.chance(35)
                    ? dice_.pick({Op::add, Op::subtract, Op::multiply})
                    : static_cast<Op>(first + dice_.below(static_cast<u32>(last) - first + 1));
  Expression a = any(type, uniform, depth - 1);
  if ((op == Op::divide || op == Op::modulo) && dice_.chance(70)) {
    return binary(op, std::move(a), constant(type, dice_.pick({2, 3, 7, 10, 16, 641, -1, -5, -8})));
  }
  Expression result = binary(op, std::move(a), any(type, uniform, depth - 1));
  // Of two zeros, min and max may give either.
  const bool ambiguous = detail::is_float(type) && (op == Op::min || op == Op::max);
  return ambiguous ? binary(Op::add, std::move(result), constant(type, 0)) : result;
}

Expression Expressions::any(Type type, bool uniform, int depth) {
  if (depth <= 0 || dice_.chance(15)) return leaf(type, uniform);
  const u32 roll = dice_.below(100);
  if (roll < 22 && !uniform) return converted(type, load(depth - 1));
  if (roll < 32) return converted(type, any(dice_.type(), uniform, depth - 1));
  if (roll < 42) {
    return {dice_.pick({Op::select, Op::cond}),
            type,
            0,
            {condition(uniform, depth - 1), any(type, uniform, depth - 1),
             any(type, uniform, depth - 1)}};
  }
  return type == Type::boolean ? condition(uniform, depth - 1) : arithmetic(type, uniform, depth);
}

Expression Expressions::condition(bool uniform, int depth) {
  const u32 roll = dice_.below(100);
  if (roll < 25 && depth > 0) {
    return {dice_.pick({Op::logical_and, Op::logical_or}),
            Type::boolean,
            0,
            {condition(uniform, depth - 1), condition(uniform, depth - 1)}};
  }
  const Op op = dice_.pick({Op::less, Op::less_equal, Op::equal, Op::not_equal});
  if (roll < 65) {
    // These are true for some threads and false for others far more often than the rest.
    const u32 limit = 2 + dice_.below(5);
    return {op, Type::boolean, 0, {below(limit, uniform, depth), word(dice_.below(limit))}};
  }
  if (roll < 75 && !uniform) {
    return {op, Type::boolean, 0, {read(thread), word(dice_.below(program_.threads()))}};
  }
  const Type type = dice_.type();
  return {op, Type::boolean, 0, {any(type, uniform, depth), any(type, uniform, depth - 1)}};
}

Expression Expressions::below(u32 limit, bool uniform, int depth) {
  Expression value = any(Type::u32, uniform, depth);
  if (dice_.chance(50)) value = binary(Op::add, std::move(value), read(uniform ? block : global));
  const u32 roll = dice_.below(10);
  if (roll == 0) return binary(Op::min, std::move(value), word(limit - 1));
  if (roll == 1) return binary(Op::bit_and, std::move(value), word(limit - 1));
  return binary(Op::modulo, std::move(value), word(limit));
}

Expression Expressions::own_index(u32 memory, int depth) {
  const u32 total = program_.blocks * program_.threads();
  Expression slot =
      dice_.chance(50) ? word(dice_.below(slots)) : below(slots, dice_.chance(50), depth);
  Expression own = read(global);
  if (dice_.chance(25)) {
    own = binary(Op::add, binary(Op::add, std::move(own), read(near_wrap)),
                 word(0 - program_.near_wrap));
  }
  if (memory == first_output) return scaled(std::move(own), slots, std::move(slot));
  if (memory == first_output + 1) own = binary(Op::subtract, word(total - 1), std::move(own));
  return scaled(std::move(slot), total, std::move(own));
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
  const Type type = dice_.pick({Type::u32, Type::u32, Type::i32, Type::i8, Type::i64, Type::u64});
  switch (dice_.below(4)) {
    case 0: return converted(type, binary(Op::add, read(near_wrap), read(global)));
    case 1:
      return binary(Op::subtract, converted(type, read(global)), constant(type, dice_.below(20)));
    case 2: return converted(type, scaled(read(global), 5, below(40, true, depth)));
    default: return any(type, false, depth);
  }
}

Expression Expressions::load(int depth) {
  const u32 roll = dice_.below(100);
  const u32 number = roll < 55   ? dice_.below(first_output)
                     : roll < 80 ? first_array + dice_.below(first_shared - first_array)
                                 : first_output + dice_.below(first_counter - first_output);
  const Memory& memory = program_.memories[number];
  const auto at = [&](Expression index) {
    return Expression{Op::load, memory.type, number, {std::move(index)}};
  };
  if (memory.space == Space::output) return at(own_index(number, depth));
  const u32 form = dice_.below(100);
  if (form < 20) {
    return {
        Op::get_or, memory.type, number, {wild_index(depth), any(memory.type, false, depth - 1)}};
  }
  if (form < 35) {
    const Expression index = converted(Type::u32, wild_index(depth));
    const Expression inside = binary(Op::less, index, word(memory.size));
    if (form < 25) return binary(Op::logical_and, inside, converted(Type::boolean, at(index)));
    return {Op::cond, memory.type, 0, {inside, at(index), any(memory.type, false, depth - 1)}};
  }
  if (memory.space == Space::input) return at(input_index(memory.size, depth));
  return at(form < 65 ? word(dice_.below(memory.size))
                      : below(memory.size, dice_.chance(30), depth));
}

}  // namespace tessel::test::fuzz
