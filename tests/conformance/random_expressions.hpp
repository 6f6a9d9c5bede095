// Makes the expressions of a random program.
#pragma once

#include <random>

#include "random_program.hpp"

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
  Type type();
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

/// Dice are thrown only in separate statements or within braces, where C++ fixes their order, so
/// that a seed gives the same program under every compiler.
class Expressions {
 public:
  Expressions(Dice& dice, const Program& program, const std::vector<Variable>& scope)
      : dice_(dice), program_(program), scope_(scope) {}

  Expression any(Type type, bool uniform, int depth = 3);
  Expression condition(bool uniform, int depth = 2);
  /// A u32 below `limit`.
  Expression below(u32 limit, bool uniform, int depth = 1);
  /// An index into an output, which no other thread uses.
  Expression own_index(u32 memory, int depth = 1);

  /// How many elements of an output each thread owns.
  static constexpr u32 slots = 3;

 private:
  Expression leaf(Type type, bool uniform);
  Expression arithmetic(Type type, bool uniform, int depth);
  Expression load(int depth);
  Expression input_index(u32 size, int depth);
  Expression wild_index(int depth);

  Dice& dice_;
  const Program& program_;
  const std::vector<Variable>& scope_;
};

/// Where each group starts among a program's memories; the inputs come first. Threads own a few
/// elements of each output, share the counters, and leave their variables in the results.
inline constexpr u32 first_output = 3;
inline constexpr u32 first_counter = first_output + 3;
inline constexpr u32 first_result = first_counter + 2;
inline constexpr u32 first_array = first_result + 6;
inline constexpr u32 first_shared = first_array + 2;
inline constexpr u32 memory_count = first_shared + 2;

}  // namespace tessel::test::fuzz
