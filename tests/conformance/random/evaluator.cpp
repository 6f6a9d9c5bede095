// Runs a random program on the host. A block's threads take each statement together, which is one
// of the orders that its barriers allow, and shows which lanes of a warp are active.
#include <functional>
#include <map>
#include <stdexcept>

#include "conformance/random/arithmetic.hpp"
#include "conformance/random/thread.hpp"

namespace tessel::test::fuzz {
namespace {

using Threads = std::vector<Thread*>;
/// The values of the active lanes in one group of a warp, by their places in it.
using Group = std::map<u64, u64>;

u64 across_warp(const Statement& s, const Group& group, u64 own, u64 lane) {
  const auto value_in = [&](u64 other) { return group.contains(other) ? group.at(other) : 0; };
  if (s.op == Op::shuffle) return value_in(lane);
  if (s.op == Op::shuffle_xor) return value_in(own ^ lane);
  if (s.op == Op::shuffle_up) return value_in(own - lane);
  if (s.op == Op::shuffle_down) return value_in(own + lane);
  if (s.op == Op::broadcast) return group.begin()->second;
  if (s.op >= Op::ballot) {
    u64 agreeing = 0;
    u64 active = 0;
    for (const auto& [other, agrees] : group) {
      agreeing |= agrees << other;
      active |= u64{1} << other;
    }
    return s.op == Op::ballot ? agreeing
                              : u64{s.op == Op::any ? agreeing != 0 : agreeing == active};
  }
  const Type type = s.operands[0].type;
  u64 result = identity_of(s.op, type);
  for (const auto& [other, bits] : group) {
    if (s.sweep == Sweep::reduce || other < own || (other == own && s.sweep == Sweep::inclusive))
      result = compute(s.op, type, result, bits);
  }
  return result;
}

void run_warps(const Statement& s, const Threads& threads) {
  std::map<u32, Group> groups;
  std::vector<u64> lanes;
  for (Thread* t : threads) {
    groups[t->number() / s.width][t->number() % s.width] = t->value(s.operands[0]);
    lanes.push_back(s.operands.size() > 1 ? t->value(s.operands[1]) : 0);
  }
  for (auto lane = lanes.begin(); Thread * t : threads) {
    t->assign(s.target, s.op == Op::ballot ? Type::u64 : s.operands[0].type,
              across_warp(s, groups.at(t->number() / s.width), t->number() % s.width, *lane++));
  }
}

void step(const Statement& s, Thread& t) {
  switch (s.action) {
    case Action::declare: return t.declare(s.target, s.operands[0].type, t.value(s.operands[0]));
    case Action::fetch: return t.assign(s.target, s.operands[0].type, t.update(s));
    case Action::return_value:
      t.returned = t.value(s.operands[0]);
      t.flow = Flow::returned;
      break;
    case Action::break_loop: t.flow = Flow::broke; break;
    case Action::continue_loop: t.flow = Flow::continued; break;
    case Action::exit: t.flow = Flow::exited; break;
    default: t.update(s);
  }
}

void run(const Body& body, Threads threads);

void branch(const Statement& s, const Threads& threads) {
  Threads arms[2];
  for (Thread* t : threads) arms[t->value(s.operands[0])].push_back(t);
  run(s.body, arms[1]);
  run(s.otherwise, arms[0]);
}

void loop(const Statement& s, Threads threads, const std::function<bool(Thread&, i64)>& enters) {
  constexpr i64 most_trips = 8;
  for (i64 trip = 0; !threads.empty(); ++trip) {
    if (trip > most_trips) throw std::logic_error("a loop is too long");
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
      bounds[t][i] = static_cast<i64>(cast_bits(Type::i64, bound.type, t->value(bound)));
    }
  }
  loop(s, threads, [&](Thread& t, i64 trip) {
    const auto [begin, end, stride] = bounds.at(&t);
    const i64 index = begin + trip * stride;
    const Type type = s.operands[0].type;
    t.declare(s.target, type, cast_bits(type, Type::i64, static_cast<u64>(index)));
    return stride > 0 ? index < end : index > end;
  });
}

void returning(const Statement& s, const Threads& threads) {
  run(s.body, threads);
  for (Thread* t : threads) {
    if (t->flow == Flow::exited) continue;
    t->assign(s.target, s.operands[0].type,
              t->flow == Flow::returned ? t->returned : t->value(s.operands[0]));
    t->flow = Flow::running;
  }
}

void run(const Statement& s, const Threads& threads) {
  switch (s.action) {
    case Action::branch: return branch(s, threads);
    case Action::for_loop: return for_loop(s, threads);
    case Action::unroll:
      return loop(s, threads, [&](Thread& t, i64 trip) {
        t.declare(s.target, Type::i32, static_cast<u64>(trip));
        return std::cmp_less(trip, s.operands[0].value);
      });
    case Action::while_loop:
      return loop(s, threads, [&](Thread& t, i64) { return t.value(s.operands[0]) != 0; });
    case Action::returning: return returning(s, threads);
    case Action::warp: return run_warps(s, threads);
    default: break;
  }
  for (Thread* t : threads) step(s, *t);
  if (s.action != Action::exchange) return;
  for (Thread* t : threads) t->assign(s.target, s.operands[2].type, t->value(s.operands[2]));
}

void run(const Body& body, Threads threads) {
  for (const Statement& statement : body) {
    std::erase_if(threads, [](const Thread* t) { return t->flow != Flow::running; });
    if (!threads.empty()) run(statement, threads);
  }
}

}  // namespace

Evaluation evaluate(const Program& program, Contents buffers) {
  Evaluation launch{std::move(buffers)};
  for (u32 number = 0; number < program.blocks; ++number) {
    Contents of_block;
    for (const Memory& memory : program.memories)
      of_block.emplace_back(memory.is_buffer() ? 0 : memory.size * memory.element_bytes());
    std::vector<Thread> threads;
    threads.reserve(program.threads());
    Threads all;
    for (u32 t = 0; t < program.threads(); ++t)
      all.push_back(&threads.emplace_back(program, launch, of_block, number, t));
    run(program.body, all);
  }
  return launch;
}

}  // namespace tessel::test::fuzz
