// The memories, the scalars and the records.
#include "conformance/random/values.hpp"

namespace tessel::test::fuzz {

Values::Values(const Program& program, const std::vector<AnySlice>& buffers, const U32& thread) {
  const std::vector<bool> used = program.used_memories();
  bool has_shared = false;
  const auto add_array = [&]<class T>(u64 number, T) {
    auto& array = arrays_.emplace_back(std::in_place_type<Array<T>>, program.memories[number].size);
    memories_.emplace(number, Slice<T>(std::get<Array<T>>(array)));
  };
  for (u64 number = 0; number < used.size(); ++number) {
    const Memory& memory = program.memories[number];
    if (!used[number]) continue;
    if (memory.is_buffer()) {
      memories_.emplace(number, buffers[number]);
    } else if (!memory.type) {
      memory.space == Space::array ? add_array(number, Record{}) : void(record_.emplace());
    } else {
      with_type(*memory.type, [&]<class T>(T zero) {
        if (memory.space == Space::array) return add_array(number, zero);
        if (memory.space == Space::local)
          return void(vectors_.emplace(number, Simd<T>(Width{memory.size})));
        const Shared<T> shared(memory.size);
        shared[thread] = zero;
        memories_.emplace(number, Slice<T>(shared));
        has_shared = true;
      });
    }
  }
  if (has_shared) barrier();
}

void Values::declare(u64 variable, const AnyScalar& initial) {
  variables_.erase(variable);
  variables_.emplace(variable, initial);
}

void Values::assign(u64 variable, const AnyScalar& value) {
  std::visit([](auto& to, const auto& from) { to = from; }, variables_.at(variable), value);
}

Val<Record>& Values::record_place(const Expression& e) {
  if (memories_.contains(e.value)) return memory<Record>(e)[scalar<u32>(e.operands[0])];
  if (!record_) refuse_operation();
  return *record_;
}

Val<Record> Values::record(const Expression& e) {
  if (e.op == Op::record) return record_place(e);
  return select(scalar<bool>(e.operands[0]), record(e.operands[1]), record(e.operands[2]));
}

void Values::store(const Expression& place, const Expression& value) {
  if (place.lanes != 0) return store_vector(place, value);
  if (place.op == Op::record) {
    // From one place straight to another, which may be the same.
    if (value.op == Op::record) return void(record_place(place) = record_place(value));
    return void(record_place(place) = record(value));
  }
  with_type(place.type, [&]<class T>(T) { scalar_place<T>(place) = scalar<T>(value); });
}

template <class T>
Val<T> Values::typed_scalar(const Expression& e) {
  const auto operand = [&](std::size_t i) { return scalar<T>(e.operands[i]); };
  switch (e.op) {
    case Op::constant: return from_bits<T>(e.value);
    case Op::variable:
    case Op::element:
    case Op::field: return scalar_place<T>(e);
    case Op::get_or:
      return with_type(e.operands[0].type, [&]<class Index>(Index) -> Val<T> {
        if constexpr (Integer<Index>)
          return memory<T>(e).get_or(scalar<Index>(e.operands[0]), operand(1));
        refuse_operation();
      });
    case Op::cast:
      return std::visit([](const auto& from) { return cast<T>(from); }, scalar(e.operands[0]));
    case Op::select: return select(scalar<bool>(e.operands[0]), operand(1), operand(2));
    case Op::cond: return cond(scalar<bool>(e.operands[0]), operand(1), operand(2));
    case Op::count: return count(vector<bool>(e.operands[0]));
    case Op::first_set: return first_set(vector<bool>(e.operands[0]));
    default: break;
  }
  if constexpr (std::same_as<T, bool>) {
    if (e.op == Op::logical_and) return operand(0) && operand(1);
    if (e.op == Op::logical_or) return operand(0) || operand(1);
    return with_type(e.operands[0].type, [&]<class Of>(Of) -> Bool {
      return compare(e.op, scalar<Of>(e.operands[0]), scalar<Of>(e.operands[1]));
    });
  } else {
    if constexpr (std::floating_point<T>) {
      if (e.op == Op::fma) return fma(operand(0), operand(1), operand(2));
    }
    if (e.op == Op::reduce_sum) return reduce_sum(vector<T>(e.operands[0]));
    if (e.op == Op::reduce_min) return reduce_min(vector<T>(e.operands[0]));
    if (e.op == Op::reduce_max) return reduce_max(vector<T>(e.operands[0]));
    if (e.operands.size() == 1) return unary<T>(e.op, operand(0));
    if (e.operands[1].op != Op::constant) return binary<T>(e.op, operand(0), operand(1));
    return binary<T>(e.op, operand(0), from_bits<T>(e.operands[1].value));
  }
}

AnyScalar Values::scalar(const Expression& e) {
  return with_type(e.type, [&]<class T>(T) {
    return AnyScalar(std::in_place_type<Val<T>>, typed_scalar<T>(e));
  });
}

}  // namespace tessel::test::fuzz
