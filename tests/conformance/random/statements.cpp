// Traces the statements of a random program, through the public interface.
#include "conformance/random/values.hpp"

namespace tessel::test::fuzz {
namespace {

/// The operands are those of a scalar atomic, or those of a vector one.
template <class T>
auto atomic(Op op, auto&&... operands) {
  if constexpr (Integer<T>) {
    if (op == Op::subtract) return atomic_sub(operands...);
    if (op == Op::min) return atomic_min(operands...);
    if (op == Op::max) return atomic_max(operands...);
    if (op == Op::bit_and) return atomic_and(operands...);
    if (op == Op::bit_or) return atomic_or(operands...);
    if (op == Op::bit_xor) return atomic_xor(operands...);
  }
  return op == Op::add ? atomic_add(operands...) : atomic_exchange(operands...);
}

template <class T>
Val<T> sweep(const Statement& s, const Val<T>& value) {
#define SWEEP(name)                                                            \
  return s.sweep == Sweep::reduce      ? warp_##name(value, s.width)           \
         : s.sweep == Sweep::inclusive ? warp_inclusive_##name(value, s.width) \
                                       : warp_exclusive_##name(value, s.width)
  if constexpr (Integer<T>) {
    if (s.op == Op::add) SWEEP(sum);
    if (s.op == Op::multiply) SWEEP(product);
    if (s.op == Op::min) SWEEP(min);
    SWEEP(max);
  }
#undef SWEEP
  refuse_operation();
}

template <class T>
AnyScalar any_scalar(const Val<T>& value) {
  return AnyScalar(std::in_place_type<Val<T>>, value);
}

class Statements {
 public:
  explicit Statements(Values& values) : values_(values) {}

  void run(const Body& body) {
    for (const Statement& statement : body) run(statement);
  }

 private:
  Bool test(const Statement& s) { return values_.scalar<bool>(s.operands[0]); }

  template <class T>
  void update(const Statement& s) {
    const Expression& place = s.operands[0];
    if constexpr (AtomicElement<T>) {
      if (place.lanes != 0) {
        atomic<T>(s.op, values_.memory<T>(place), values_.vector<u32>(place.operands[0]),
                  values_.vector<T>(s.operands[1]), values_.vector<bool>(place.operands[1]));
        return;
      }
      const Val<T> value = values_.scalar<T>(s.operands[1]);
      Val<T>& element = values_.scalar_place<T>(place);
      const Val<T> old =
          s.op == Op::compare_exchange
              ? atomic_compare_exchange(element, values_.scalar<T>(s.operands[2]), value)
              : atomic<T>(s.op, element, value);
      if (s.action == Action::fetch) values_.assign(s.target, any_scalar(old));
    }
  }

  void update(const Statement& s) {
    if (s.op == Op::constant) return values_.store(s.operands[0], s.operands[1]);
    with_type(s.operands[0].type, [&]<class T>(T) { update<T>(s); });
  }

  AnyScalar across_warp(const Statement& s) {
    if (s.op == Op::ballot) return any_scalar(warp_ballot(test(s)));
    if (s.op == Op::any) return any_scalar(warp_any(test(s)));
    if (s.op == Op::all) return any_scalar(warp_all(test(s)));
    const auto on_value = [&](const auto& value) {
      if (s.op < Op::shuffle) return any_scalar(sweep(s, value));
      if (s.op == Op::broadcast) return any_scalar(warp_broadcast(value));
      const U32 lane = values_.scalar<u32>(s.operands[1]);
      return any_scalar(s.op == Op::shuffle       ? warp_shuffle(value, lane, s.width)
                        : s.op == Op::shuffle_xor ? warp_shuffle_xor(value, lane, s.width)
                        : s.op == Op::shuffle_up  ? warp_shuffle_up(value, lane, s.width)
                                                  : warp_shuffle_down(value, lane, s.width));
    };
    return std::visit(on_value, values_.scalar(s.operands[0]));
  }

  template <class T>
  void for_loop(const Statement& s) {
    For (i, values_.scalar<T>(s.operands[0]), values_.scalar<T>(s.operands[1]),
         from_bits<i32>(s.operands[2].value)) {
      values_.declare(s.target, any_scalar(i));
      run(s.body);
    }
  }

  template <class T>
  AnyScalar returning(const Statement& s) {
    return any_scalar(Returning<Val<T>>([&] {
      run(s.body);
      return values_.scalar<T>(s.operands[0]);
    }));
  }

  void run(const Statement& s) {
    switch (s.action) {
      case Action::declare: return values_.declare(s.target, values_.scalar(s.operands[0]));
      case Action::store:
      case Action::atomic:
      case Action::fetch: return update(s);
      case Action::warp: return values_.assign(s.target, across_warp(s));
      case Action::exchange:
        update(s);
        barrier();
        values_.assign(s.target, values_.scalar(s.operands[2]));
        return barrier();
      case Action::branch:
        If (test(s)) {
          run(s.body);
        } else {
          run(s.otherwise);
        }
        break;
      case Action::for_loop:
        return s.operands[0].type == Type::i32 ? for_loop<i32>(s) : for_loop<u32>(s);
      case Action::unroll:
        Unroll (i, 0, from_bits<i32>(s.operands[0].value)) {
          values_.declare(s.target, any_scalar(I32(i)));
          run(s.body);
        }
        break;
      case Action::while_loop:
        While (test(s)) run(s.body);
        break;
      case Action::returning:
        return values_.assign(
            s.target, with_type(s.operands[0].type, [&]<class T>(T) { return returning<T>(s); }));
      case Action::return_value:
        return std::visit([](const auto& value) { Return(value); }, values_.scalar(s.operands[0]));
      case Action::break_loop: return Break();
      case Action::continue_loop: return Continue();
      case Action::exit: return Exit();
    }
  }

  Values& values_;
};

}  // namespace

void trace(const Program& program, const std::vector<AnySlice>& buffers, const U32& small_value,
           const U32& near_wrap_value) {
  const U32 row = thread_id(Axis::z) * block_size(Axis::y) + thread_id(Axis::y);
  const U32 linear = row * block_size(Axis::x) + thread_id();
  const bool flat = block_size() == block_size(Axis::x);
  Values values(program, buffers, linear);
  const U32 builtins[] = {linear,
                          flat ? global_id() : block_id() * block_size() + linear,
                          block_id(),
                          thread_id(),
                          thread_id(Axis::y),
                          small_value,
                          near_wrap_value};
  for (u32 v = 0; v < builtin_count; ++v) values.declare(v, any_scalar(builtins[v]));
  Statements(values).run(program.body);
}

}  // namespace tessel::test::fuzz
