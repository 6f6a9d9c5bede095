// Makes the statements of a random program.
#include <bit>
#include <limits>
#include <optional>

#include "conformance/random/expressions.hpp"

namespace tessel::test::fuzz {
namespace {

Statement store(Expression place, Expression value) {
  return {Action::store, 0, {pinned(std::move(place)), std::move(value)}};
}

Statement assign(const Variable& variable, Expression value) {
  return store(read(variable.number, variable.type), std::move(value));
}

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
      : dice_(seed, features), has_atomics64_(features.atomics64) {
    program_.warp_size = features.warp_size;
  }

  Program generate() {
    choose_launch();
    choose_memories();
    for (u32 v = 0; v < builtin_count; ++v) {
      scope_.push_back({v, Type::u32, v == block || v >= small, false});
    }
    Body& body = program_.body;
    for (u32 m = first_result; m < vector_output; ++m) {
      results_.push_back(declare(body, make_.any(program_.type_of(m), false, 1), false, true));
    }
    declare(body, make_.any(Type::u32, true, 1), true, true);
    for (u32 m = first_vector; mix_.vectors && m < first_record; ++m) {
      const Expression start{
          Op::view, program_.type_of(m), m, {constant(Type::u32, 0)}, m == first_vector ? 16U : 8U,
          1};
      body.push_back(store(start, make_.vector(start.type, start.lanes, 0)));
    }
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
                                        {33, 1, 1},
                                        {65, 1, 1},
                                        {16, 4, 1},
                                        {7, 5, 1},
                                        {4, 4, 3},
                                        {3, 2, 5}});
    program_.blocks = 1 + dice_.below(program_.threads() == 1 ? 20 : 4);
    program_.small = dice_.below(8);
    program_.near_wrap = ~dice_.below(64);
  }

  Type atomic_type() {
    return has_atomics64_ ? dice_.pick({Type::i32, Type::u32, Type::i64, Type::u64})
                          : dice_.pick({Type::i32, Type::u32});
  }

  void choose_memories() {
    const u32 total = program_.blocks * program_.threads();
    std::vector<Memory>& memories = program_.memories;
    const auto add = [&](u32 end, Space space, u32 size) {
      while (memories.size() < end) memories.push_back({space, dice_.type(), size});
    };
    add(first_output, Space::input, 4 * total + 64);
    add(first_counter - 1, Space::output, Expressions::slots * total);
    memories.push_back(
        {Space::output, dice_.chance(20) ? Type::f32 : atomic_type(), Expressions::slots * total});
    for (const u32 size : {1U, 13U}) memories.push_back({Space::output, atomic_type(), size});
    add(vector_output, Space::output, total);
    add(record_output, Space::output, Expressions::vector_slots * total);
    memories.push_back({Space::output, {}, Expressions::slots * total});
    add(first_array + 1, Space::array, 4);
    add(vector_array, Space::array, 1 + dice_.below(20));
    add(first_vector, Space::array, 16 + dice_.below(8));
    add(first_vector + 1, Space::local, dice_.pick({16U, 16U, 19U, 48U}));
    add(first_record, Space::local, 8);
    memories.push_back({Space::local, {}, 1});
    memories.push_back({Space::array, {}, 3});
    add(first_shared + 1, Space::shared, program_.threads());
    memories.push_back({Space::shared, atomic_type(), program_.threads()});
    for (Op& update : updates_)
      update = dice_.pick({Op::add, Op::min, Op::max, Op::bit_and, Op::bit_or, Op::bit_xor});
  }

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
      body.push_back(store(make_.element(memory++, pinned(read(global))),
                           read(variable.number, variable.type)));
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
    if (mix_.warps && dice_.chance(30)) return body.push_back(across_warp());
    if (mix_.vectors && dice_.chance(35)) return body.push_back(on_vectors());
    if (mix_.records && dice_.chance(25)) return body.push_back(on_records());
    add_simple(body, place);
  }

  /// Threads share a counter, so its updates must commute.
  Statement count(Expression place, Expression value) {
    const Op update =
        updates_.at(place.value == first_shared + 1 ? 2 : place.value - first_counter);
    const Op op = update == Op::add && dice_.chance(30) ? Op::subtract : update;
    return {Action::atomic, 0, {pinned(std::move(place)), std::move(value)}, {}, {}, op};
  }

  Statement fetch() {
    const Expression place = pinned(make_.own_element(first_counter - 1));
    const Op op = is_integer(place.type)
                      ? dice_.pick({Op::add, Op::subtract, Op::min, Op::max, Op::bit_and,
                                    Op::bit_or, Op::bit_xor, Op::exchange, Op::compare_exchange})
                      : dice_.pick({Op::add, Op::exchange});
    Statement s{Action::fetch, target(false).number, {place, make_.any(place.type, false, 2)}};
    s.op = op;
    if (op == Op::compare_exchange)
      s.operands.push_back(dice_.chance(50) ? make_.own_element(first_counter - 1)
                                            : make_.any(place.type, false, 1));
    return s;
  }

  Statement across_warp() {
    Statement s{Action::warp, target(false).number};
    s.op = dice_.chance(50) ? dice_.pick({Op::add, Op::add, Op::multiply, Op::min, Op::max})
                            : dice_.between(Op::shuffle, Op::all);
    s.sweep = dice_.pick({Sweep::reduce, Sweep::inclusive, Sweep::exclusive});
    s.width = program_.warp_size;
    if (s.op < Op::broadcast && dice_.chance(40))
      s.width = 1U << dice_.below(std::bit_width(program_.warp_size));
    // The order of a sum of floats is the device's.
    const Type type = s.op < Op::shuffle ? dice_.integer_type() : dice_.type();
    s.operands = {s.op >= Op::ballot ? make_.condition(false) : make_.any(type, false, 2)};
    if (s.op < Op::shuffle || s.op >= Op::broadcast) return s;
    s.operands.push_back(dice_.chance(50) ? constant(Type::u32, dice_.below(s.width + 1))
                                          : make_.below(s.width + 2, dice_.chance(30)));
    return s;
  }

  Statement on_vectors() {
    const u32 lanes = make_.width();
    if (dice_.chance(10)) {
      const u32 m = first_counter + 1;
      Expression place =
          make_.gather(m, constant(Type::u32, 0), program_.memories[m].size, lanes, 0);
      return count(std::move(place), make_.vector(program_.type_of(m), lanes, 1));
    }
    Expression place = make_.vector_place(lanes);
    Expression value = make_.vector(place.type, lanes);
    return store(std::move(place), std::move(value));
  }

  Statement on_records() {
    if (dice_.chance(60)) {
      Expression place = make_.field();
      Expression value = make_.any(place.type, false, 2);
      return store(std::move(place), std::move(value));
    }
    Expression place = make_.record();
    if (dice_.chance(60)) return store(std::move(place), make_.record());
    return store(
        std::move(place),
        pinned(
            {Op::select, Type::u32, 0, {make_.condition(false), make_.record(), make_.record()}}));
  }

  void add_simple(Body& body, const Place& place) {
    const u32 roll = dice_.below(100);
    if (roll < 45) {
      const Variable variable = target(place.together);
      Expression value = make_.any(variable.type, variable.uniform);
      if (variable.type != Type::boolean && dice_.chance(70)) {
        value = binary(Op::add, read(variable.number, variable.type), std::move(value));
      }
      body.push_back(assign(variable, std::move(value)));
    } else if (roll < 55) {
      const bool uniform = dice_.chance(30);
      declare(body, make_.any(dice_.type(), uniform), uniform, !uniform);
    } else if (roll < 72) {
      const u32 m = first_output + dice_.below(first_counter - first_output);
      Expression own = make_.own_element(m);
      body.push_back(store(std::move(own), make_.any(program_.type_of(m), false)));
    } else if (roll < 77) {
      body.push_back(fetch());
    } else {
      const bool atomic = roll >= 90;
      const u32 m = (atomic ? first_counter : first_array) + dice_.below(2);
      const u32 size = program_.memories[m].size;
      Expression to = make_.element(m, dice_.chance(40) ? constant(Type::u32, dice_.below(size))
                                                        : make_.below(size, dice_.chance(30)));
      Expression value = make_.any(program_.type_of(m), dice_.chance(15), 2);
      body.push_back(atomic ? count(std::move(to), std::move(value))
                            : store(std::move(to), std::move(value)));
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
    std::vector<Expression> bounds{bound(0, 3), bound(1, 6), pinned(constant(Type::i32, step))};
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
      body.push_back({Action::unroll,
                      index.number,
                      {pinned(constant(Type::i32, 1 + dice_.below(3)))},
                      nested(place)});
    } else {
      const u32 trips = declare(body, constant(Type::u32, 0), place.together, false).number;
      Expression goes_on = binary(Op::less, read(trips), make_.below(6, uniform));
      if (dice_.chance(40)) goes_on = binary(Op::logical_and, goes_on, make_.condition(uniform, 1));
      Body inner = nested(place);
      const Expression next = binary(Op::add, read(trips), constant(Type::u32, 1));
      inner.insert(inner.begin(), store(read(trips), next));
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
    const auto any_slot = [&] {
      return make_.element(m, make_.below(program_.threads(), dice_.chance(20)));
    };
    Expression place = atomic ? any_slot() : make_.element(m, pinned(read(thread)));
    Expression value = make_.any(program_.type_of(m), false, 2);
    Statement s = atomic ? count(std::move(place), std::move(value))
                         : store(std::move(place), std::move(value));
    s.action = Action::exchange;
    s.target = target(false).number;
    s.operands.push_back(pinned(any_slot()));
    body.push_back(std::move(s));
  }

  Dice dice_;
  bool has_atomics64_;
  Program program_;
  std::vector<Variable> scope_;
  std::vector<Variable> results_;
  Mix mix_{dice_.chance(45), dice_.chance(30), dice_.chance(40)};
  /// Of each counter, and of the one in shared memory.
  std::array<Op, 3> updates_ = {};
  Expressions make_{dice_, program_, scope_, mix_};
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
    Bytes& bytes = contents.emplace_back(memory.size * memory.element_bytes());
    for (const Cell& cell : cells_of(memory)) cell.write(bytes, dice.value(cell.type));
  }
  return contents;
}

}  // namespace tessel::test::fuzz
