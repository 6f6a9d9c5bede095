// Traces a random program through the public interface.
#include <deque>
#include <map>
#include <stdexcept>
#include <tuple>

#include "random_program.hpp"

namespace tessel::test::fuzz {
namespace {

template <class T>
struct Names {
  std::map<u64, Val<T>> variables;
  std::map<u64, Slice<T>> memories;
  std::deque<Array<T>> arrays;
};

/// `b` is a device value, or a host constant.
template <class T, class B>
Val<T> compute(Op op, const Val<T>& a, const B& b) {
  if (op == Op::add) return a + b;
  if (op == Op::subtract) return a - b;
  if (op == Op::multiply) return a * b;
  if (op == Op::divide) return a / b;
  if (op == Op::min) return min(a, b);
  if (op == Op::max) return max(a, b);
  if constexpr (std::integral<T>) {
    if (op == Op::modulo) return a % b;
    if (op == Op::bit_and) return a & b;
    if (op == Op::bit_or) return a | b;
    if (op == Op::bit_xor) return a ^ b;
    if (op == Op::shift_left) return a << b;
    if (op == Op::shift_right) return a >> b;
  }
  throw std::logic_error("the generator chose an operation that its type lacks");
}

template <class T>
Bool compare(Op op, const Val<T>& a, const Val<T>& b) {
  if (op == Op::less) return a < b;
  if (op == Op::less_equal) return a <= b;
  return op == Op::equal ? a == b : a != b;
}

template <class T>
void update(Op op, Val<T>& element, const Val<T>& value) {
  if constexpr (std::integral<T> && AtomicElement<T>) {
    if (op == Op::add) atomic_add(element, value);
    if (op == Op::min) atomic_min(element, value);
    if (op == Op::max) atomic_max(element, value);
    if (op == Op::bit_or) atomic_or(element, value);
    if (op == Op::bit_xor) atomic_xor(element, value);
  }
}

class Tracer {
 public:
  Tracer(const Program& program, const std::vector<AnySlice>& buffers) : program_(program) {
    for (u64 number = 0; const Memory& memory : program.memories) {
      with_type(memory.type, [&]<class T>(T) {
        Names<T>& own = names<T>();
        if (memory.is_buffer()) {
          own.memories.emplace(number, std::get<Slice<T>>(buffers[number]));
        } else if (memory.space == Space::shared) {
          own.memories.emplace(number, Shared<T>(memory.size));
        } else {
          own.memories.emplace(number, own.arrays.emplace_back(memory.size));
        }
      });
      ++number;
    }
  }

  /// The body of an `Unroll` declares its variables again.
  template <class T>
  void declare(u64 number, const Val<T>& initial) {
    names<T>().variables.erase(number);
    names<T>().variables.emplace(number, initial);
  }

  void run(const std::vector<Statement>& body) {
    for (const Statement& statement : body) run(statement);
  }

 private:
  template <class T>
  Names<T>& names() {
    return std::get<Names<T>>(names_);
  }

  Bool test(const Expression& e) {
    const Expression& a = e.operands[0];
    const Expression& b = e.operands[1];
    if (e.op == Op::logical_and) return value<bool>(a) && value<bool>(b);
    if (e.op == Op::logical_or) return value<bool>(a) || value<bool>(b);
    return with_type(a.type, [&]<class T>(T) { return compare(e.op, value<T>(a), value<T>(b)); });
  }

  template <class T>
  Val<T> get_or(const Expression& e) {
    return with_type(e.operands[0].type, [&]<class Index>(Index) -> Val<T> {
      if constexpr (std::integral<Index>) {
        const Slice<T>& memory = names<T>().memories.at(e.value);
        return memory.get_or(value<Index>(e.operands[0]), value<T>(e.operands[1]));
      }
      throw std::logic_error("the generator chose an index that is no integer");
    });
  }

  template <class T>
  Val<T> value(const Expression& e) {
    const auto operand = [&](std::size_t i) { return value<T>(e.operands[i]); };
    if (e.op >= Op::less) return test(e);
    switch (e.op) {
      case Op::constant: return from_bits<T>(e.value);
      case Op::variable: return names<T>().variables.at(e.value);
      case Op::load: return names<T>().memories.at(e.value)[value<u32>(e.operands[0])];
      case Op::get_or: return get_or<T>(e);
      case Op::cast:
        return with_type(e.operands[0].type,
                         [&]<class From>(From) { return cast<T>(value<From>(e.operands[0])); });
      case Op::select: return select(value<bool>(e.operands[0]), operand(1), operand(2));
      case Op::cond: return cond(value<bool>(e.operands[0]), operand(1), operand(2));
      default:
        if (e.operands[1].op != Op::constant) return compute(e.op, operand(0), operand(1));
        return compute(e.op, operand(0), from_bits<T>(e.operands[1].value));
    }
  }

  /// A statement whose last operand is a `T`.
  template <class T>
  void run_with(const Statement& s) {
    const auto last = [&] { return value<T>(s.operands.back()); };
    const auto element = [&]() -> Val<T>& {
      return names<T>().memories.at(s.target)[value<u32>(s.operands[0])];
    };
    switch (s.action) {
      case Action::declare: declare(s.target, last()); break;
      case Action::assign: names<T>().variables.at(s.target) = last(); break;
      case Action::store: element() = last(); break;
      case Action::atomic: update(program_.memories[s.target].update, element(), last()); break;
      case Action::return_value: Return(last()); break;
      default:
        names<T>().variables.at(s.target) = Returning<Val<T>>([&] {
          run(s.body);
          return last();
        });
    }
  }

  template <class T>
  void for_loop(const Statement& s) {
    For (i, value<T>(s.operands[0]), value<T>(s.operands[1]), from_bits<i32>(s.operands[2].value)) {
      declare(s.target, i);
      run(s.body);
    }
  }

  void run(const Statement& s) {
    switch (s.action) {
      case Action::branch:
        If (value<bool>(s.operands[0])) {
          run(s.body);
        } else {
          run(s.otherwise);
        }
        break;
      case Action::for_loop:
        return s.operands[0].type == Type::i32 ? for_loop<i32>(s) : for_loop<u32>(s);
      case Action::unroll:
        Unroll (i, 0, from_bits<i32>(s.operands[0].value)) {
          declare(s.target, I32(i));
          run(s.body);
        }
        break;
      case Action::while_loop:
        While (value<bool>(s.operands[0])) run(s.body);
        break;
      case Action::break_loop: return Break();
      case Action::continue_loop: return Continue();
      case Action::exit: return Exit();
      case Action::barrier: return barrier();
      default: with_type(s.operands.back().type, [&]<class T>(T) { run_with<T>(s); });
    }
  }

  const Program& program_;
  ForEachType<std::tuple, Names> names_;
};

}  // namespace

void kernel(u64 seed, const std::vector<AnySlice>& buffers, U32 small_value, U32 near_wrap_value) {
  const Program program = generate(seed, features());
  Tracer tracer(program, buffers);
  const U32 row = thread_id(Axis::z) * block_size(Axis::y) + thread_id(Axis::y);
  const U32 linear = row * block_size(Axis::x) + thread_id();
  const bool flat = block_size() == block_size(Axis::x);
  tracer.declare(thread, linear);
  tracer.declare(global, flat ? global_id() : block_id() * block_size() + linear);
  tracer.declare(block, block_id());
  tracer.declare(x, thread_id());
  tracer.declare(y, thread_id(Axis::y));
  tracer.declare(small, small_value);
  tracer.declare(near_wrap, near_wrap_value);
  tracer.run(program.body);
}

}  // namespace tessel::test::fuzz
