// The vectors, and their views.
#include "conformance/random/values.hpp"

namespace tessel::test::fuzz {
namespace {

/// Calls `visit` with `strided<Count, Stride>`, for the width and the stride that `e` has.
template <class T, u32 Number = 0>
void visit_strided(const Expression& e, Simd<T>& base, const detail::Index& offset,
                   const auto& visit) {
  if constexpr (Number < std::size(widths) * max_stride) {
    constexpr u32 lanes = widths[Number / max_stride];
    constexpr u32 stride = Number % max_stride + 1;
    if (e.lanes == lanes && e.variant == stride) return visit(strided<lanes, stride>(base, offset));
    visit_strided<T, Number + 1>(e, base, offset, visit);
  }
}

}  // namespace

template <class T>
Simd<T> Values::through_view(const Expression& e, const Simd<T>* stored) {
  Simd<T>& base = std::visit(
      []<class Of>(Simd<Of>& lanes) -> Simd<T>& {
        if constexpr (std::same_as<Of, T>) return lanes;
        if constexpr (Integer<Of> && Integer<T>) return bit_cast_view<T>(lanes);
        refuse_operation();
      },
      vectors_.at(e.value));
  Simd<T> loaded(Width{e.lanes});
  const auto visit = [&](auto& view) { stored ? void(view = *stored) : void(loaded = view); };
  if (e.operands[0].op == Op::constant) {
    visit_strided(e, base, e.operands[0].value, visit);
  } else {
    visit_strided(e, base, scalar<u32>(e.operands[0]), visit);
  }
  return loaded;
}

void Values::store_vector(const Expression& place, const Expression& value) {
  with_type(place.type, [&]<class T>(T) {
    const Simd<T> lanes = vector<T>(value);
    const std::vector<Expression>& at = place.operands;
    if (place.op == Op::view) return void(through_view(place, &lanes));
    const Slice<T>& to = memory<T>(place);
    if (place.op == Op::gather) return scatter(to, vector<u32>(at[0]), lanes, vector<bool>(at[1]));
    if (place.op == Op::tail) return store_tail(to, scalar<u32>(at[0]), lanes);
    if (at.size() == 1) return tessel::store(to, scalar<u32>(at[0]), lanes);
    tessel::store(to, scalar<u32>(at[0]), lanes, vector<bool>(at[1]));
  });
}

template <class T>
Simd<T> Values::typed_vector(const Expression& e) {
  const std::vector<Expression>& of = e.operands;
  const Width width{e.lanes};
  const auto operand = [&](std::size_t i) { return vector<T>(of[i]); };
  const auto mask = [&](std::size_t i) { return vector<bool>(of[i]); };
  switch (e.op) {
    case Op::run:
      if (of.size() == 1) return load(memory<T>(e), scalar<u32>(of[0]), width);
      return load(memory<T>(e), scalar<u32>(of[0]), mask(1));
    case Op::tail: return load_tail(memory<T>(e), scalar<u32>(of[0]), width);
    case Op::gather: return gather(memory<T>(e), vector<u32>(of[0]), mask(1));
    case Op::view: return through_view<T>(e, nullptr);
    case Op::cast:
      return std::visit([](const auto& from) -> Simd<T> { return cast<T>(from); }, vector(of[0]));
    case Op::select: return select(mask(0), operand(1), operand(2));
    case Op::splat: return Simd<T>(width, scalar<T>(of[0]));
    case Op::permute: return permute(operand(0), vector<u32>(of[1]));
    case Op::concatenate: return concatenate(operand(0), operand(1));
    case Op::compress: return compress(operand(0), mask(1));
    default: break;
  }
  if constexpr (std::same_as<T, bool>) {
    if (e.op == Op::logical_and) return operand(0) && operand(1);
    if (e.op == Op::logical_or) return operand(0) || operand(1);
    return with_type(of[0].type, [&]<class Of>(Of) -> Mask<> {
      if (of[1].lanes == 0) return compare(e.op, vector<Of>(of[0]), scalar<Of>(of[1]));
      return compare(e.op, vector<Of>(of[0]), vector<Of>(of[1]));
    });
  } else {
    if constexpr (std::same_as<T, u32>) {
      if (e.op == Op::iota) return Simd<T>::iota(width, scalar<T>(of[0]), e.variant);
    } else if constexpr (std::same_as<T, i32>) {
      const auto with = [&](const auto& a) -> Simd<T> {
        return of[1].type == Type::i8 ? dot4(a, vector<i8>(of[1])) : dot4(a, vector<u8>(of[1]));
      };
      if (e.op == Op::dot4)
        return of[0].type == Type::i8 ? with(vector<i8>(of[0])) : with(vector<u8>(of[0]));
    } else if constexpr (std::floating_point<T>) {
      if (e.op == Op::fma) return fma(operand(0), operand(1), operand(2));
    }
    if (of.size() == 1) return unary<T>(e.op, operand(0));
    if (of[1].lanes == 0) return binary<T>(e.op, operand(0), scalar<T>(of[1]));
    return binary<T>(e.op, operand(0), operand(1));
  }
}

AnyVector Values::vector(const Expression& e) {
  return with_type(e.type, [&]<class T>(T) {
    return AnyVector(std::in_place_type<Simd<T>>, typed_vector<T>(e));
  });
}

}  // namespace tessel::test::fuzz
