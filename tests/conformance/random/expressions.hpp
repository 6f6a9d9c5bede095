// Makes the expressions of a random program.
#pragma once

#include <random>

#include "conformance/random/program.hpp"

namespace tessel::test::fuzz {

/// The standard fixes this engine's output but not that of its distributions, so none is used.
class Dice {
 public:
  /// It throws only the types and values that a device with these features has.
  Dice(u64 seed, const Features& features) : engine_(seed), features_(features) {}

  u32 below(std::size_t limit) { return static_cast<u32>(engine_() % limit); }
  bool chance(u32 percent) { return below(100) < percent; }
  template <class T>
  T pick(std::initializer_list<T> items) {
    return items.begin()[below(items.size())];
  }
  Op between(Op first, Op last);
  Type type();
  Type integer_type();
  /// A value, as bits: most often small, else an edge value or anything.
  u64 value(Type type);

 private:
  std::mt19937_64 engine_;
  Features features_;
};

struct Variable {
  u32 number;
  Type type;
  /// Whether it is the same across a block, by rules simple enough for any compiler to prove.
  bool uniform;
  bool assignable;
};

Expression constant(Type type, i64 value);
Expression read(u32 variable, Type type = Type::u32);
Expression converted(Type type, Expression value);
/// Arithmetic, or a comparison.
Expression binary(Op op, Expression a, Expression b);
Expression pinned(Expression e);

/// Where each group starts among a program's memories; the inputs come first. Threads own a few
/// elements of each output, share the counters, and leave their variables in the results.
inline constexpr u32 first_output = 3;
inline constexpr u32 first_counter = first_output + 3;
inline constexpr u32 first_result = first_counter + 2;
inline constexpr u32 vector_output = first_result + 6;
inline constexpr u32 record_output = vector_output + 1;
inline constexpr u32 first_array = record_output + 1;
inline constexpr u32 vector_array = first_array + 2;
inline constexpr u32 first_vector = vector_array + 1;
inline constexpr u32 first_record = first_vector + 2;
inline constexpr u32 first_shared = first_record + 2;
inline constexpr u32 memory_count = first_shared + 2;

/// What a program takes from the language. With only some parts, each meets its own kind more.
struct Mix {
  bool vectors;
  bool records;
  bool warps;
};

/// Dice are thrown only in separate statements or within braces, where C++ fixes their order, so
/// that a seed gives the same program under every compiler.
class Expressions {
 public:
  Expressions(Dice& dice, const Program& program, const std::vector<Variable>& scope, Mix mix)
      : dice_(dice), program_(program), scope_(scope), mix_(mix) {}

  Expression any(Type type, bool uniform, int depth = 3);
  Expression condition(bool uniform, int depth = 2);
  /// A u32 below `limit`.
  Expression below(u32 limit, bool uniform, int depth = 1);
  Expression element(u32 memory, Expression index) const;
  /// An element of an output, which no other thread uses.
  Expression own_element(u32 memory, int depth = 1);
  /// These are the thread's own too.
  Expression record(int depth = 1);
  Expression field(int depth = 1);
  Expression vector_place(u32 lanes, int depth = 1);

  u32 width() { return widths[dice_.below(std::size(widths))]; }
  Expression vector(Type type, u32 lanes, int depth = 2);
  Expression mask(u32 lanes, int depth = 1);
  /// In some lanes of a memory that has at least `size` elements from `first` on.
  Expression gather(u32 memory, Expression first, u32 size, u32 lanes, int depth);

  /// How many elements of an output each thread owns, and of the one for vectors.
  static constexpr u32 slots = 3;
  static constexpr u32 vector_slots = 20;

 private:
  using Operand = std::function<Expression()>;

  Expression leaf(Type type, bool uniform);
  Expression arithmetic(Type type, const Operand& operand);
  Expression load(int depth);
  Expression own_index(u32 memory, int depth);
  Expression input_index(u32 size, int depth);
  Expression wild_index(int depth);

  Expression indices(u32 limit, u32 lanes, int depth);
  Expression view(u32 lanes, int depth);
  Expression vector_in(u32 memory, u32 lanes, int depth);
  Expression rearranged(Type type, u32 lanes, int depth);
  Expression from_vector(int depth);

  Dice& dice_;
  const Program& program_;
  const std::vector<Variable>& scope_;
  Mix mix_;
};

}  // namespace tessel::test::fuzz
