// Runs a random program on the host. A block's threads take each statement together, which is one
// of the orders that its barriers allow.
#include <functional>
#include <map>
#include <stdexcept>

#include "random_program.hpp"
#include "reference.hpp"

namespace tessel::test::fuzz {
namespace {

using namespace reference;

template <class T>
u64 compute(Op op, T a, T b) {
  const auto bits = [](auto value) { return detail::bits_of(static_cast<T>(value)); };
  switch (op) {
    case Op::less: return a < b;
    case Op::less_equal: return a <= b;
    case Op::equal: return a == b;
    case Op::not_equal: return a != b;
    case Op::add: return bits(add(a, b));
    case Op::subtract: return bits(subtract(a, b));
    case Op::min: return bits(minimum(a, b));
    case Op::max: return bits(maximum(a, b));
    default: break;
  }
  if constexpr (!std::same_as<T, bool>) {
    if (op == Op::multiply) return bits(multiply(a, b));
    if (op == Op::divide) return bits(divide(a, b));
    if constexpr (std::integral<T>) {
      if (op == Op::modulo) return bits(modulo(a, b));
      if (op == Op::bit_and) return bits(a & b);
      if (op == Op::bit_or) return bits(a | b);
      if (op == Op::bit_xor) return bits(a ^ b);
      if (op == Op::shift_left) return bits(shift_left(a, b));
      if (op == Op::shift_right) return bits(shift_right(a, b));
    }
  }
  throw std::logic_error("the generator chose an operation that its type lacks");
}

u64 compute(Op op, Type type, u64 a, u64 b) {
  return with_type(type, [&]<class T>(T) { return compute(op, from_bits<T>(a), from_bits<T>(b)); });
}

u64 cast_bits(Type to, Type from, u64 bits) {
  return with_type(from, [&]<class From>(From) {
    return with_type(
        to, [&]<class To>(To) { return detail::bits_of(convert<To>(from_bits<From>(bits))); });
  });
}

enum class Flow { running, broke, continued, returned, exited };

struct Thread {
  std::vector<u64> variables;
  Contents arrays;
  Flow flow = Flow::running;
  u64 returned = 0;
};

using Threads = std::vector<Thread*>;

class Block {
 public:
  Block(const Program& program, Contents& buffers) : program_(program), buffers_(buffers) {
    for (const Memory& memory : program.memories) {
      shared_.emplace_back(memory.is_buffer() ? 0 : memory.size);
    }
  }

  void run(u32 number) {
    std::vector<Thread> threads;
    for (u32 t = 0; t < program_.threads(); ++t) {
      std::vector<u64> variables{t,
                                 number * program_.threads() + t,
                                 number,
                                 t % program_.shape[0],
                                 t / program_.shape[0] % program_.shape[1],
                                 program_.small,
                                 program_.near_wrap};
      variables.resize(program_.variable_count);
      threads.push_back({variables, shared_});
    }
    Threads all;
    for (Thread& t : threads) all.push_back(&t);
    run(program_.body, all);
  }

 private:
  std::vector<u64>& memory(u64 number, Thread& t) {
    const Memory& declared = program_.memories[number];
    if (declared.is_buffer()) return buffers_[number];
    return declared.space == Space::shared ? shared_[number] : t.arrays[number];
  }

  u64 value(const Expression& e, Thread& t) {
    const auto operand = [&](std::size_t i) { return value(e.operands[i], t); };
    switch (e.op) {
      case Op::constant: return e.value;
      case Op::variable: return t.variables[e.value];
      case Op::load: return memory(e.value, t).at(operand(0));
      case Op::get_or: {
        const u64 index = cast_bits(Type::u64, e.operands[0].type, operand(0));
        const u64 fallback = operand(1);
        return index < memory(e.value, t).size() ? memory(e.value, t)[index] : fallback;
      }
      case Op::cast: return cast_bits(e.type, e.operands[0].type, operand(0));
      case Op::select: return std::array{operand(2), operand(1)}.at(operand(0));
      case Op::cond: return operand(operand(0) ? 1 : 2);
      case Op::logical_and: return operand(0) && operand(1);
      case Op::logical_or: return operand(0) || operand(1);
      default: return compute(e.op, e.operands[0].type, operand(0), operand(1));
    }
  }

  void run(const std::vector<Statement>& body, Threads threads) {
    for (const Statement& statement : body) {
      std::erase_if(threads, [](const Thread* t) { return t->flow != Flow::running; });
      if (!threads.empty()) run(statement, threads);
    }
  }

  void run(const Statement& s, const Threads& threads) {
    switch (s.action) {
      case Action::branch: return branch(s, threads);
      case Action::for_loop: return for_loop(s, threads);
      case Action::unroll:
        return loop(s, threads, [&](Thread& t, i64 trip) {
          t.variables[s.target] = static_cast<u64>(trip);
          return t.variables[s.target] < s.operands[0].value;
        });
      case Action::while_loop:
        return loop(s, threads, [&](Thread& t, i64) { return value(s.operands[0], t) != 0; });
      case Action::returning: return returning(s, threads);
      default:
        for (Thread* t : threads) step(s, *t);
    }
  }

  void step(const Statement& s, Thread& t) {
    const auto operand = [&](std::size_t i) { return value(s.operands[i], t); };
    switch (s.action) {
      case Action::declare:
      case Action::assign: t.variables[s.target] = operand(0); break;
      case Action::store: memory(s.target, t).at(operand(0)) = operand(1); break;
      case Action::atomic: {
        const Memory& declared = program_.memories[s.target];
        u64& element = memory(s.target, t).at(operand(0));
        element = compute(declared.update, declared.type, element, operand(1));
        break;
      }
      case Action::return_value:
        t.returned = operand(0);
        t.flow = Flow::returned;
        break;
      case Action::break_loop: t.flow = Flow::broke; break;
      case Action::continue_loop: t.flow = Flow::continued; break;
      case Action::exit: t.flow = Flow::exited; break;
      default: break;
    }
  }

  void branch(const Statement& s, const Threads& threads) {
    Threads arms[2];
    for (Thread* t : threads) arms[value(s.operands[0], *t)].push_back(t);
    run(s.body, arms[1]);
    run(s.otherwise, arms[0]);
  }

  void loop(const Statement& s, Threads threads, const std::function<bool(Thread&, i64)>& enters) {
    for (i64 trip = 0; !threads.empty(); ++trip) {
      std::erase_if(threads, [&](Thread* t) { return !enters(*t, trip); });
      run(s.body, threads);
      std::erase_if(threads, [](Thread* t) {
        const Flow flow = t->flow;
        if (flow == Flow::broke || flow == Flow::continued) t->flow = Flow::running;
        return flow != Flow::running && flow != Flow::continued;
      });
    }
  }

  void for_loop(const Statement& s, const Threads& threads) {
    std::map<const Thread*, std::array<i64, 3>> bounds;
    for (Thread* t : threads) {
      for (std::size_t i = 0; i < 3; ++i) {
        const Expression& bound = s.operands[i];
        bounds[t][i] = static_cast<i64>(cast_bits(Type::i64, bound.type, value(bound, *t)));
      }
    }
    loop(s, threads, [&](Thread& t, i64 trip) {
      const auto [begin, end, stride] = bounds.at(&t);
      const i64 index = begin + trip * stride;
      t.variables[s.target] = static_cast<u32>(index);
      return stride > 0 ? index < end : index > end;
    });
  }

  void returning(const Statement& s, const Threads& threads) {
    run(s.body, threads);
    for (Thread* t : threads) {
      if (t->flow == Flow::exited) continue;
      t->variables[s.target] = t->flow == Flow::returned ? t->returned : value(s.operands[0], *t);
      t->flow = Flow::running;
    }
  }

  const Program& program_;
  Contents& buffers_;
  Contents shared_;
};

}  // namespace

Contents evaluate(const Program& program, Contents buffers) {
  for (u32 number = 0; number < program.blocks; ++number) Block(program, buffers).run(number);
  return buffers;
}

}  // namespace tessel::test::fuzz
