// Traces the expressions of a random program, through the public interface.
#pragma once

#include <deque>
#include <map>
#include <stdexcept>
#include <tuple>

#include "conformance/random/program.hpp"

namespace tessel::test::fuzz {

template <class T>
using ScalarOf = Val<T>;
template <class T>
using VectorOf = Simd<T>;
using AnyScalar = ForEachType<std::variant, ScalarOf>;
using AnyVector = ForEachType<std::variant, VectorOf>;

class Values {
 public:
  /// Zeroes the shared memory that the program uses, which takes a barrier.
  Values(const Program& program, const std::vector<AnySlice>& buffers, const U32& thread);

  AnyScalar scalar(const Expression& e);
  AnyVector vector(const Expression& e);
  template <class T>
  Val<T> scalar(const Expression& e) {
    return std::get<Val<T>>(scalar(e));
  }
  template <class T>
  Simd<T> vector(const Expression& e) {
    return std::get<Simd<T>>(vector(e));
  }

  /// The body of an `Unroll` declares its variables again.
  void declare(u64 variable, const AnyScalar& initial);
  /// Converts it to the variable's type.
  void assign(u64 variable, const AnyScalar& value);
  void store(const Expression& place, const Expression& value);

  template <class T>
  Val<T>& scalar_place(const Expression& e);
  template <class T>
  const Slice<T>& memory(const Expression& e) const {
    return std::get<Slice<T>>(memories_.at(e.value));
  }

 private:
  template <class T>
  using ArrayOf = Array<T>;

  Val<Record>& record_place(const Expression& e);
  Val<Record> record(const Expression& e);
  template <class T>
  Val<T> typed_scalar(const Expression& e);
  template <class T>
  Simd<T> typed_vector(const Expression& e);
  /// Stores to a view or, with nothing to store, loads it.
  template <class T>
  Simd<T> through_view(const Expression& e, const Simd<T>* stored);
  void store_vector(const Expression& place, const Expression& value);

  std::map<u64, AnyScalar> variables_;
  std::map<u64, AnyVector> vectors_;
  std::map<u64, AnySlice> memories_;
  std::deque<ForEachType<std::variant, ArrayOf, Record>> arrays_;
  std::optional<Val<Record>> record_;
};

template <class T>
Val<T>& Values::scalar_place(const Expression& e) {
  if (e.op == Op::variable) return std::get<Val<T>>(variables_.at(e.value));
  if (e.op == Op::element) {
    const Expression& index = e.operands[0];
    if (!vectors_.contains(e.value)) return memory<T>(e)[scalar<u32>(index)];
    Simd<T>& lanes = std::get<Simd<T>>(vectors_.at(e.value));
    return index.op == Op::constant ? lanes[index.value] : lanes[scalar<u32>(index)];
  }
  Val<Record>& whole = record_place(e);
  if constexpr (std::same_as<T, u8>) return whole.tag;
  if constexpr (std::same_as<T, i64>) return whole.wide;
  if constexpr (std::same_as<T, Half>) return whole.inner.half;
  if constexpr (std::same_as<T, i8>) return whole.inner.bytes[scalar<u32>(e.operands[1])];
  if constexpr (std::same_as<T, float>) return whole.real;
  if constexpr (std::same_as<T, u16>) return whole.pair[scalar<u32>(e.operands[1])];
  if constexpr (std::same_as<T, bool>) return whole.flag;
  refuse_operation();
}

/// `V` is a scalar or a vector of `T`.
template <class T, class V>
V unary(Op op, const V& a) {
  if (op == Op::negate) return -a;
  if (op == Op::abs) return abs(a);
  if constexpr (Integer<T>) {
    if (op == Op::bit_not) return ~a;
    if (op == Op::popcount) return popcount(a);
    if (op == Op::countl_zero) return countl_zero(a);
    if (op == Op::countr_zero) return countr_zero(a);
    if (op == Op::bit_reverse) return bit_reverse(a);
  } else {
    if (op == Op::sqrt) return sqrt(a);
    if (op == Op::floor) return floor(a);
    if (op == Op::ceil) return ceil(a);
    if (op == Op::trunc) return trunc(a);
    if (op == Op::rint) return rint(a);
    if (op == Op::round) return round(a);
  }
  refuse_operation();
}

/// `b` is a device value, or a host constant.
template <class T, class V, class B>
V binary(Op op, const V& a, const B& b) {
  if (op == Op::add) return a + b;
  if (op == Op::subtract) return a - b;
  if (op == Op::multiply) return a * b;
  if (op == Op::divide) return a / b;
  if (op == Op::min) return min(a, b);
  if (op == Op::max) return max(a, b);
  if constexpr (Integer<T>) {
    if (op == Op::modulo) return a % b;
    if (op == Op::bit_and) return a & b;
    if (op == Op::bit_or) return a | b;
    if (op == Op::bit_xor) return a ^ b;
    if (op == Op::shift_left) return a << b;
    if (op == Op::shift_right) return a >> b;
    if (op == Op::rotl) return rotl(a, b);
    if (op == Op::add_sat) return add_sat(a, b);
    if (op == Op::sub_sat) return sub_sat(a, b);
  }
  refuse_operation();
}

template <class A, class B>
auto compare(Op op, const A& a, const B& b) {
  if (op == Op::less) return a < b;
  if (op == Op::less_equal) return a <= b;
  return op == Op::equal ? a == b : a != b;
}

}  // namespace tessel::test::fuzz
