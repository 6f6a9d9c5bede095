#include "lower/helpers.hpp"

#include "lang/values.hpp"
#include "lower/exact_floats.hpp"
#include "lower/math/math.hpp"
#include "lower/pipeline.hpp"
#include "lower/small_floats.hpp"

namespace tessel::lower {
namespace {

using ir::Op;
using ir::Scalar;
using lang::Operand;
using lang::Tracer;

template <Element T>
Val<T> operand(std::uint64_t position = 0) {
  Tracer& tracer = Tracer::current();
  const lang::Kind kind = detail::kind_of<T>;
  ir::Node* leaf = tracer.emit(Op::parameter, lang::register_type(kind), {}, position);
  return Val<T>(lang::hold(tracer, kind, leaf));
}

template <FloatElement T>
Operand maths_function(Op op, const Machine& machine) {
  const Val<T> x = operand<T>();
#define TESSEL_UNARY(name) \
  case Op::name: return math::name(machine, x);
#define TESSEL_BINARY(name, Second) \
  case Op::name: return math::name(machine, x, operand<Second>(1));
  // clang-format off
  switch (op) {
    TESSEL_UNARY(round) TESSEL_UNARY(rsqrt) TESSEL_UNARY(cbrt)
    TESSEL_UNARY(exp) TESSEL_UNARY(exp2) TESSEL_UNARY(exp10) TESSEL_UNARY(expm1)
    TESSEL_UNARY(log) TESSEL_UNARY(log2) TESSEL_UNARY(log10) TESSEL_UNARY(log1p)
    TESSEL_UNARY(sin) TESSEL_UNARY(cos) TESSEL_UNARY(tan)
    TESSEL_UNARY(asin) TESSEL_UNARY(acos) TESSEL_UNARY(atan)
    TESSEL_UNARY(sinh) TESSEL_UNARY(cosh) TESSEL_UNARY(tanh)
    TESSEL_UNARY(asinh) TESSEL_UNARY(acosh) TESSEL_UNARY(atanh)
    TESSEL_UNARY(erf) TESSEL_UNARY(erfc)
    TESSEL_BINARY(pow, T) TESSEL_BINARY(atan2, T) TESSEL_BINARY(hypot, T)
    TESSEL_BINARY(fmod, T) TESSEL_BINARY(remainder, T) TESSEL_BINARY(ldexp, int)
    case Op::fdiv: return exact_quotient(machine, x, operand<T>(1));
    case Op::sqrt: return exact_root(machine, x);
    default: internal_error(fmt::format("{} has no expansion", ir::info(op).name));
  }
  // clang-format on
#undef TESSEL_UNARY
#undef TESSEL_BINARY
}

template <FloatElement T>
Operand fused(const HelperKey& key, const Machine& machine) {
  const Val<T> a = operand<T>(0);
  const Val<T> b = operand<T>(1);
  const Val<T> c = operand<T>(2);
  if constexpr (std::same_as<T, Half>) {
    return small_fma(a, b, c);
  } else if constexpr (std::same_as<T, BFloat16>) {
    return small_fma(a, b, c, machine.float64);
  } else {
    return key.is_inner ? close_fma(a, b, c) : exact_fma(a, b, c, Rounding::nearest);
  }
}

Operand compute(const HelperKey& key, const Machine& machine) {
  const bool is_wide = key.source == Scalar::i64;
  switch (key.op) {
    case Op::fma:
      if (key.result == Scalar::f16) return fused<Half>(key, machine);
      if (key.result == Scalar::bf16) return fused<BFloat16>(key, machine);
      return key.result == Scalar::f32 ? fused<float>(key, machine) : fused<double>(key, machine);
    case Op::signed_to_float:
      return is_wide ? round_to_odd(operand<std::int64_t>()) : round_to_odd(operand<int>());
    case Op::unsigned_to_float:
      return is_wide ? round_to_odd(operand<std::uint64_t>()) : round_to_odd(operand<unsigned>());
    case Op::fconvert:
      if (key.source == Scalar::f64) return round_to_odd(operand<double>());
      if (key.result == Scalar::f16) return narrow_to_half(operand<float>());
      if (key.result == Scalar::bf16) return narrow_to_bfloat16(operand<float>());
      if (key.source == Scalar::f16) return widen_half(operand<Half>());
      return widen_bfloat16(operand<BFloat16>());
    default:
      return key.result == Scalar::f32 ? maths_function<float>(key.op, machine)
                                       : maths_function<double>(key.op, machine);
  }
}

}  // namespace

ir::Function trace_helper(const HelperKey& key, const Machine& machine) {
  lang::Settings settings;
  settings.bounds = Bounds::unchecked;
  lang::Traced traced = lang::trace(settings, [&] {
    const Operand result = compute(key, machine);
    Tracer& tracer = Tracer::current();
    tracer.function().body().yields.push_back(lang::read(tracer, result, result.kind));
  });
  return optimize(traced, {}, {});
}

}  // namespace tessel::lower
