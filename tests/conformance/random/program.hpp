// A random kernel as a tree, which is traced, evaluated on the host, printed and shrunk.
//
// Every program is free of races and of indices out of bounds, so it has exactly one result.
#pragma once

#include <array>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "support/fixture.hpp"

namespace tessel::test::fuzz {

using Type = detail::Kind;

template <template <class...> class List, template <class> class Of, class... More>
using ForEachType = List<Of<bool>, Of<i8>, Of<u8>, Of<i16>, Of<u16>, Of<i32>, Of<u32>, Of<i64>,
                         Of<u64>, Of<Half>, Of<BFloat16>, Of<float>, Of<double>, Of<More>...>;

/// Calls `visit` with a zero of the type.
decltype(auto) with_type(Type type, const auto& visit) {
  switch (type) {
    case Type::boolean: return visit(bool{});
    case Type::i8: return visit(i8{});
    case Type::u8: return visit(u8{});
    case Type::i16: return visit(i16{});
    case Type::u16: return visit(u16{});
    case Type::i32: return visit(i32{});
    case Type::u32: return visit(u32{});
    case Type::i64: return visit(i64{});
    case Type::u64: return visit(u64{});
    case Type::f16: return visit(Half{});
    case Type::bf16: return visit(BFloat16{});
    case Type::f32: return visit(float{});
    default: return visit(double{});
  }
}

template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;

inline bool is_integer(Type type) { return type != Type::boolean && !detail::is_float(type); }

template <Element T>
T from_bits(u64 bits) {
  if constexpr (std::integral<T>) {
    return static_cast<T>(bits);
  } else if constexpr (sizeof(T) == 2) {
    return T::from_bits(static_cast<u16>(bits));
  } else {
    return __builtin_bit_cast(T, static_cast<std::conditional_t<sizeof(T) == 4, u32, u64>>(bits));
  }
}

struct Inner {
  Half half;
  i8 bytes[3];
};
TESSEL_STRUCT(Inner, half, bytes)

/// The struct of all programs. It has padding, a nested struct and arrays.
struct Record {
  u8 tag;
  i64 wide;
  Inner inner;
  float real;
  u16 pair[2];
  bool flag;
};
TESSEL_STRUCT(Record, tag, wide, inner, real, pair, flag)

struct Field {
  const char* name;
  Type type;
  u32 offset;
  /// Of an array; otherwise 1.
  u32 count;
};

inline constexpr Field fields[] = {
    {"tag", Type::u8, offsetof(Record, tag), 1},
    {"wide", Type::i64, offsetof(Record, wide), 1},
    {"inner.half", Type::f16, offsetof(Record, inner) + offsetof(Inner, half), 1},
    {"inner.bytes", Type::i8, offsetof(Record, inner) + offsetof(Inner, bytes), 3},
    {"real", Type::f32, offsetof(Record, real), 1},
    {"pair", Type::u16, offsetof(Record, pair), 2},
    {"flag", Type::boolean, offsetof(Record, flag), 1}};

enum class Op {
  constant,

  // Places. But for a variable, `value` numbers their memory.
  variable,
  element,  ///< index
  record,   ///< index
  field,    ///< index, and an index within the field; `variant` numbers the field
  run,      ///< offset, and perhaps a mask
  tail,     ///< offset, which may lie anywhere
  gather,   ///< indices, mask
  view,     ///< offset; `variant` is the stride. With another type than its memory, of its bytes

  get_or,  ///< an index of any integer type, fallback
  cast,
  select,
  cond,
  fma,

  // These make vectors, or take them apart.
  splat,
  iota,  ///< first; `variant` is the step
  permute,
  concatenate,
  compress,
  dot4,
  reduce_sum,
  reduce_min,
  reduce_max,
  count,
  first_set,

  // One operand: of floats, of both, and of integers.
  sqrt,
  floor,
  ceil,
  trunc,
  rint,
  round,
  negate,
  abs,
  bit_not,
  popcount,
  countl_zero,
  countr_zero,
  bit_reverse,

  // Two operands: of both, and of integers.
  add,
  subtract,
  multiply,
  divide,
  min,
  max,
  modulo,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  rotl,
  add_sat,
  sub_sat,

  // These give truth values.
  less,
  less_equal,
  equal,
  not_equal,
  logical_and,
  logical_or,

  // Only atomic statements have these.
  exchange,
  compare_exchange,

  // Only statements across a warp have these.
  shuffle,
  shuffle_xor,
  shuffle_up,
  shuffle_down,
  broadcast,
  ballot,
  any,
  all
};

[[noreturn]] inline void refuse_operation() {
  throw std::logic_error("this type lacks that operation");
}

/// The operands of arithmetic have the result's type, to which it is cast back. An index is a u32.
struct Expression {
  Op op = Op::constant;
  Type type = Type::u32;
  /// A constant's bits, or the number of a variable or a memory.
  u64 value = 0;
  std::vector<Expression> operands = {};
  /// 0 for a scalar.
  u32 lanes = 0;
  u32 variant = 0;
  /// Shrinking must keep it, though not its operands: the program might have a race otherwise.
  bool is_pinned = false;
};

/// The widths and the strides of vectors.
inline constexpr u32 widths[] = {2, 4, 5, 8, 16};
inline constexpr u32 max_stride = 3;

/// What each statement has as `operands`. Its `target` is the variable that gets a result.
enum class Action {
  declare,       ///< value
  store,         ///< place, value
  atomic,        ///< place, value
  fetch,         ///< an atomic on the thread's own element: place, value, expected value
  warp,          ///< value, lane
  exchange,      ///< place, value, and what is loaded after a barrier; another barrier follows
  branch,        ///< condition
  for_loop,      ///< begin, end, and an i32 constant step
  unroll,        ///< an i32 constant count
  while_loop,    ///< condition
  returning,     ///< the last value
  return_value,  ///< value
  break_loop,
  continue_loop,
  exit
};

using Sweep = detail::Sweep;

struct Statement {
  Action action;
  u32 target = 0;
  std::vector<Expression> operands = {};
  std::vector<Statement> body = {};
  std::vector<Statement> otherwise = {};
  /// Of an atomic, or of what a warp does in groups of `width`. An `exchange` that stores is not
  /// atomic if this is `Op::constant`.
  Op op = Op::constant;
  Sweep sweep = Sweep::reduce;
  u32 width = 0;
};

using Body = std::vector<Statement>;

/// A `local` is a variable: a vector, or one record.
enum class Space { input, output, shared, array, local };

struct Memory {
  Space space;
  /// None for records.
  std::optional<Type> type;
  u32 size;

  bool is_buffer() const { return space == Space::input || space == Space::output; }
  u32 element_bytes() const { return type ? detail::byte_size(*type) : sizeof(Record); }
};

/// The variables with which a program starts, all of them u32. `thread` and `global` are linear.
enum Builtin : u32 { thread, global, block, x, y, small, near_wrap, builtin_count };

struct Program {
  u32 blocks = 1;
  std::array<u32, 3> shape = {1, 1, 1};
  u32 warp_size = 1;
  /// The two scalar arguments.
  u32 small = 0;
  u32 near_wrap = 0;
  /// The buffers come first, in the order of the kernel's arguments. The others start as zeros.
  std::vector<Memory> memories;
  u32 variable_count = builtin_count;
  Body body;

  u32 threads() const { return shape[0] * shape[1] * shape[2]; }
  /// Of its elements. Records count as u32.
  Type type_of(u32 memory) const { return memories[memory].type.value_or(Type::u32); }
  /// Whether a statement names each memory.
  std::vector<bool> used_memories() const;
};

using Bytes = std::vector<u8>;
/// Of every buffer.
using Contents = std::vector<Bytes>;

/// One number in a memory.
struct Cell {
  Type type;
  std::size_t offset;

  u64 read(const Bytes& bytes) const;
  void write(Bytes& bytes, u64 bits) const;
};
std::vector<Cell> cells_of(const Memory& memory);

template <class T>
using SliceOf = Slice<T>;
using AnySlice = ForEachType<std::variant, SliceOf, Record>;

struct Evaluation {
  Contents buffers;
  /// Whether it met a number that a device may flush to zero.
  bool has_subnormal = false;
  bool has_infinity_or_nan = false;
};

/// It uses only the types that a device with these features has.
Program generate(u64 seed, const Features& features);
/// One of plain integer arithmetic, for the analyses of ranges and bits.
Program generate_ranges(u64 seed, const Features& features);
Contents initial_contents(const Program& program, u64 seed, const Features& features);
/// Runs the program on the host. Throws a `std::logic_error` for one that breaks the rules.
Evaluation evaluate(const Program& program, Contents buffers);
/// Traces it, as the body of a kernel.
void trace(const Program& program, const std::vector<AnySlice>& buffers, const U32& small,
           const U32& near_wrap);
std::string to_source(const Program& program);
/// Takes away from a program for as long as it `still_fails`.
Program shrink(Program program, const std::function<bool(const Program&)>& still_fails);

}  // namespace tessel::test::fuzz
