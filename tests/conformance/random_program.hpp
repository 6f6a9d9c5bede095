// A random kernel as a tree, which is traced, evaluated on the host, and printed.
//
// Every program is free of races and of indices out of bounds, so it has exactly one result.
#pragma once

#include <array>
#include <string>
#include <variant>
#include <vector>

#include "support/fixture.hpp"

namespace tessel::test::fuzz {

using Type = detail::Kind;

/// One `Of<T>` for each type that a program uses.
template <template <class...> class List, template <class> class Of>
using ForEachType =
    List<Of<bool>, Of<i8>, Of<u16>, Of<i32>, Of<u32>, Of<i64>, Of<u64>, Of<float>, Of<double>>;

inline constexpr Type types[] = {Type::boolean, Type::i8,  Type::u16, Type::i32, Type::u32,
                                 Type::i64,     Type::u64, Type::f32, Type::f64};

/// Calls `visit` with a zero of the type.
auto with_type(Type type, const auto& visit) {
  switch (type) {
    case Type::boolean: return visit(bool{});
    case Type::i8: return visit(i8{});
    case Type::u16: return visit(u16{});
    case Type::i32: return visit(i32{});
    case Type::u32: return visit(u32{});
    case Type::i64: return visit(i64{});
    case Type::u64: return visit(u64{});
    case Type::f32: return visit(float{});
    default: return visit(double{});
  }
}

template <Element T>
T from_bits(u64 bits) {
  if constexpr (std::integral<T>) {
    return static_cast<T>(bits);
  } else {
    return __builtin_bit_cast(T, static_cast<std::conditional_t<sizeof(T) == 4, u32, u64>>(bits));
  }
}

// clang-format off
enum class Op {
  constant, variable, load, get_or, cast, select, cond,
  add, subtract, multiply, divide, min, max, modulo, bit_and, bit_or, bit_xor, shift_left,
  shift_right, less, less_equal, equal, not_equal, logical_and, logical_or
};
// clang-format on

/// The operands of arithmetic have the result's type, to which it is cast back. An index is a u32,
/// but that of `get_or` may be any integer.
struct Expression {
  Op op = Op::constant;
  Type type = Type::u32;
  /// A constant's bits, or the number of a variable or a memory.
  u64 value = 0;
  std::vector<Expression> operands = {};
};

/// What each statement has as `operands`, and what its `target` numbers.
enum class Action {
  declare,       ///< value; a variable
  assign,        ///< value; a variable
  store,         ///< index, value; a memory
  atomic,        ///< index, value; a memory, which decides the operation
  branch,        ///< condition
  for_loop,      ///< begin, end, and an i32 constant step; the index
  unroll,        ///< an i32 constant count; the index
  while_loop,    ///< condition
  returning,     ///< the last value; the variable that is assigned the result
  return_value,  ///< value
  break_loop,
  continue_loop,
  exit,
  barrier
};

struct Statement {
  Action action;
  u32 target = 0;
  std::vector<Expression> operands = {};
  std::vector<Statement> body = {};
  std::vector<Statement> otherwise = {};
};

enum class Space { input, output, shared, array };

struct Memory {
  Space space;
  Type type;
  u32 size;
  /// The one atomic operation that is used on it: add, min, max, bit_or or bit_xor.
  Op update = Op::add;

  bool is_buffer() const { return space == Space::input || space == Space::output; }
};

/// The variables with which a program starts, all of them u32. `thread` and `global` are linear.
enum Builtin : u32 { thread, global, block, x, y, small, near_wrap, builtin_count };

struct Program {
  u32 blocks = 1;
  std::array<u32, 3> shape = {1, 1, 1};
  /// The two scalar arguments.
  u32 small = 0;
  u32 near_wrap = 0;
  /// The buffers come first, in the order of the kernel's arguments.
  std::vector<Memory> memories;
  u32 variable_count = builtin_count;
  std::vector<Statement> body;

  u32 threads() const { return shape[0] * shape[1] * shape[2]; }
};

/// The bits of every element of every buffer.
using Contents = std::vector<std::vector<u64>>;

template <class T>
using SliceOf = Slice<T>;
using AnySlice = ForEachType<std::variant, SliceOf>;

/// It uses only the types that a device with these features has.
Program generate(u64 seed, const Features& features);
Contents initial_contents(const Program& program, u64 seed, const Features& features);
/// Runs the program on the host.
Contents evaluate(const Program& program, Contents buffers);
/// The kernel: traces `generate(seed)`.
void kernel(u64 seed, const std::vector<AnySlice>& buffers, U32 small, U32 near_wrap);
std::string to_source(const Program& program);

}  // namespace tessel::test::fuzz
