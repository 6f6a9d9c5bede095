// Makes the statements of a random program.
#include <limits>
#include <optional>

#include "random_expressions.hpp"

namespace tessel::test::fuzz {
namespace {

using Body = std::vector<Statement>;

/// Where a statement stands, which decides what it may be.
struct Place {
  int depth = 0;
  int loops = 0;
  /// Every thread of the block that has not exited gets here, so a barrier may.
  bool together = true;
  /// There is a loop to leave, and leaving it from here parts no threads ahead of a barrier.
  bool may_jump = false;
  /// The innermost loop may hold barriers.
  bool loop_together = false;
  /// The type of the innermost `Returning`.
  std::optional<Type> result = {};
};

class Generator {
 public:
  Generator(u64 seed, const Features& features)
      : dice_(seed, features), has_atomics64_(features.atomics64) {}

  Program generate() {
    choose_launch();
    choose_memories();
    for (u32 v = 0; v < builtin_count; ++v) {
      scope_.push_back({v, Type::u32, v == block || v >= small, false});
    }
    Body& body = program_.body;
    for (u32 m = first_result; m < first_array; ++m) {
      results_.push_back(declare(body, make_.any(type_of(m), false, 1), false, true));
    }
    declare(body, make_.any(Type::u32, true, 1), true, true);
    for (u32 m = first_shared; m < memory_count; ++m) {
      body.push_back({Action::store, m, {read(thread), make_.any(type_of(m), false, 1)}});
    }
    body.push_back({Action::barrier});
    while (budget_ > 0) add_statement(body, {});
    add_results(body);
    return program_;
  }

 private:
  void choose_launch() {
    using Shape = std::array<u32, 3>;
    program_.shape = dice_.pick<Shape>({{1, 1, 1},
                                        {5, 1, 1},
                                        {16, 1, 1},
                                        {32, 1, 1},
                                        {37, 1, 1},
                                        {64, 1, 1},
                                        {128, 1, 1},
                                        {100, 1, 1},
                                        {16, 4, 1},
                                        {7, 5, 1},
                                        {4, 4, 3},
                                        {3, 2, 5}});
    program_.blocks = 1 + dice_.below(program_.threads() == 1 ? 20 : 4);
    program_.small = dice_.below(8);
    program_.near_wrap = ~dice_.below(64);
  }

  void choose_memories() {
    const u32 total = program_.blocks * program_.threads();
    const auto add = [&](u32 end, Space space, u32 size) {
      while (program_.memories.size() < end)
        program_.memories.push_back({space, dice_.type(), size});
    };
    const auto add_atomic = [&](Space space, u32 size) {
      const Type type = has_atomics64_ ? dice_.pick({Type::i32, Type::u32, Type::i64, Type::u64})
                                       : dice_.pick({Type::i32, Type::u32});
      program_.memories.push_back(
          {space, type, size, dice_.pick({Op::add, Op::min, Op::max, Op::bit_or, Op::bit_xor})});
    };
    add(first_output, Space::input, 4 * total + 64);
    add(first_counter, Space::output, Expressions::slots * total);
    add_atomic(Space::output, 1);
    add_atomic(Space::output, 13);
    add(first_array, Space::output, total);
    add(first_array + 1, Space::array, 4);
    add(first_shared, Space::array, 1 + dice_.below(20));
    add(first_shared + 1, Space::shared, program_.threads());
    add_atomic(Space::shared, program_.threads());
  }

  Type type_of(u32 memory) const { return program_.memories[memory].type; }

  Variable new_variable(Type type, bool uniform, bool assignable) {
    return scope_.emplace_back(Variable{program_.variable_count++, type, uniform, assignable});
  }

  Variable declare(Body& body, Expression value, bool uniform, bool assignable) {
    const Variable variable = new_variable(value.type, uniform, assignable);
    body.push_back({Action::declare, variable.number, {std::move(value)}});
    return variable;
  }

  /// A variable that can be assigned; a uniform one only if `uniform_too`.
  Variable target(bool uniform_too) {
    while (true) {
      const Variable variable = scope_[dice_.below(scope_.size())];
      if (variable.assignable && (uniform_too || !variable.uniform)) return variable;
    }
  }

  void add_results(Body& body) const {
    for (u32 memory = first_result; const Variable& variable : results_) {
      body.push_back(
          {Action::store, memory++, {read(global), read(variable.number, variable.type)}});
    }
  }

  Body nested(Place place) {
    ++place.depth;
    const std::size_t outer = scope_.size();
    Body body;
    for (u32 count = 1 + dice_.below(4); count > 0; --count) add_statement(body, place);
    scope_.resize(outer);
    return body;
  }

  void add_statement(Body& body, const Place& place) {
    const bool nests = --budget_ > 0 && place.depth < 4;
    const u32 roll = dice_.below(100);
    if (place.together && dice_.chance(place.depth > 0 ? 30 : 4)) return add_exchange(body);
    if (roll < 15 && nests) return add_branch(body, place);
    if (roll < 35 && nests && place.loops < 3) return add_loop(body, place);
    if (roll < 39 && nests) return add_returning(body, place);
    if (roll < 52 && (place.may_jump || place.result || roll == 51)) return add_jump(body, place);
    add_simple(body, place);
  }

  void add_simple(Body& body, const Place& place) {
    const u32 roll = dice_.below(100);
    if (roll < 45) {
      const Variable variable = target(place.together);
      Expression value = make_.any(variable.type, variable.uniform);
      if (variable.type != Type::boolean && dice_.chance(70)) {
        value = binary(Op::add, read(variable.number, variable.type), std::move(value));
      }
      body.push_back({Action::assign, variable.number, {std::move(value)}});
    } else if (roll < 55) {
      const bool uniform = dice_.chance(30);
      declare(body, make_.any(dice_.type(), uniform), uniform, !uniform);
    } else if (roll < 75) {
      const u32 m = first_output + dice_.below(first_counter - first_output);
      body.push_back({Action::store, m, {make_.own_index(m), make_.any(type_of(m), false)}});
    } else {
      const bool atomic = roll >= 90;
      const u32 m = (atomic ? first_counter : first_array) + dice_.below(2);
      const u32 size = program_.memories[m].size;
      body.push_back({atomic ? Action::atomic : Action::store,
                      m,
                      {dice_.chance(40) ? constant(Type::u32, dice_.below(size))
                                        : make_.below(size, dice_.chance(30)),
                       make_.any(type_of(m), dice_.chance(15), 2)}});
    }
  }

  void add_branch(Body& body, Place place) {
    const bool uniform = dice_.chance(35);
    place.together &= uniform;
    place.may_jump &= uniform || !place.loop_together;
    body.push_back({Action::branch,
                    0,
                    {make_.condition(uniform)},
                    nested(place),
                    dice_.chance(50) ? nested(place) : Body()});
  }

  void add_jump(Body& body, const Place& place) {
    Body jump;
    bool uniform = dice_.chance(25);
    if (place.result && dice_.chance(place.may_jump ? 40 : 90)) {
      jump.push_back({Action::return_value, 0, {make_.any(*place.result, false, 2)}});
    } else if (place.may_jump && dice_.chance(85)) {
      uniform |= place.loop_together;
      jump.push_back({dice_.pick({Action::break_loop, Action::continue_loop})});
    } else {
      add_results(jump);
      jump.push_back({Action::exit});
    }
    Expression condition = make_.condition(uniform);
    if (jump.back().action == Action::exit) {
      // Most threads should live to test the rest of the program.
      Expression few = binary(Op::equal, make_.below(5, uniform), constant(Type::u32, 1));
      condition = binary(Op::logical_and, std::move(few), std::move(condition));
    }
    body.push_back({Action::branch, 0, {std::move(condition)}, std::move(jump)});
  }

  /// Bounds up to six apart, which may lie at either end of their type.
  std::vector<Expression> loop_bounds(bool uniform) {
    const Type type = dice_.pick({Type::i32, Type::u32});
    const i64 lowest = type == Type::i32 ? std::numeric_limits<i32>::min() : 0;
    const i64 base = dice_.pick<i64>({0, 0, 0, lowest, lowest + 0xffff'ffff - 6});
    const auto bound = [&](u32 offset, u32 range) {
      if (dice_.chance(35)) return constant(type, base + offset + dice_.below(range));
      Expression part = converted(type, make_.below(range, uniform || dice_.chance(25)));
      return binary(Op::add, std::move(part), constant(type, base + offset));
    };
    const int step = dice_.pick({1, 1, 1, 2, 3, -1, -2});
    std::vector<Expression> bounds{bound(0, 3), bound(1, 6), constant(Type::i32, step)};
    if (step < 0) std::swap(bounds[0], bounds[1]);
    return bounds;
  }

  void add_loop(Body& body, Place place) {
    const bool uniform = dice_.chance(50);
    place.together = place.together && uniform && dice_.chance(60);
    place.loop_together = place.together;
    place.may_jump = true;
    ++place.loops;
    const std::size_t outer = scope_.size();
    const u32 roll = dice_.below(100);
    if (roll < 55) {
      std::vector<Expression> bounds = loop_bounds(uniform);
      const Variable index = new_variable(bounds[0].type, place.together, false);
      body.push_back({Action::for_loop, index.number, std::move(bounds), nested(place)});
    } else if (roll < 70) {
      const Variable index = new_variable(Type::i32, true, false);
      body.push_back(
          {Action::unroll, index.number, {constant(Type::i32, 1 + dice_.below(3))}, nested(place)});
    } else {
      const u32 trips = declare(body, constant(Type::u32, 0), place.together, false).number;
      Expression goes_on = binary(Op::less, read(trips), make_.below(6, uniform));
      if (dice_.chance(40)) goes_on = binary(Op::logical_and, goes_on, make_.condition(uniform, 1));
      Body inner = nested(place);
      const Expression next = binary(Op::add, read(trips), constant(Type::u32, 1));
      inner.insert(inner.begin(), {Action::assign, trips, {next}});
      body.push_back({Action::while_loop, 0, {std::move(goes_on)}, std::move(inner)});
    }
    scope_.resize(outer);
  }

  void add_returning(Body& body, const Place& place) {
    const Variable variable = target(false);
    const Place inner{place.depth, place.loops, false, false, false, variable.type};
    body.push_back(
        {Action::returning, variable.number, {make_.any(variable.type, false, 2)}, nested(inner)});
  }

  /// The only use of shared memory. No thread exits between its barriers.
  void add_exchange(Body& body) {
    const u32 m = first_shared + dice_.below(2);
    const bool atomic = m != first_shared;
    const auto any_slot = [&] { return make_.below(program_.threads(), dice_.chance(20)); };
    body.push_back({atomic ? Action::atomic : Action::store,
                    m,
                    {atomic ? any_slot() : read(thread), make_.any(type_of(m), false, 2)}});
    body.push_back({Action::barrier});
    const Variable variable = target(false);
    const Expression loaded{Op::load, type_of(m), m, {any_slot()}};
    body.push_back({Action::assign, variable.number, {converted(variable.type, loaded)}});
    body.push_back({Action::barrier});
  }

  Dice dice_;
  bool has_atomics64_;
  Program program_;
  std::vector<Variable> scope_;
  std::vector<Variable> results_;
  Expressions make_{dice_, program_, scope_};
  int budget_ = 8 + static_cast<int>(dice_.below(25));
};

}  // namespace

Program generate(u64 seed, const Features& features) {
  return Generator(seed, features).generate();
}

Contents initial_contents(const Program& program, u64 seed, const Features& features) {
  Dice dice(~seed, features);
  Contents contents;
  for (const Memory& memory : program.memories) {
    if (!memory.is_buffer()) break;
    contents.push_back(tabulate<u64>(memory.size, [&](u32) { return dice.value(memory.type); }));
  }
  return contents;
}

}  // namespace tessel::test::fuzz
