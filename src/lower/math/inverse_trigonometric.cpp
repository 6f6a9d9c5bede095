// asin, acos, atan and atan2: each is a small angle added to a multiple of pi/2.
#include "lower/math/floats.hpp"
#include "lower/math/math.hpp"

namespace tessel::lower::math {
namespace {

/// quarters * pi/2 + angle.
template <Real T>
Val<T> add_quarter_turns(const Val<T>& quarters, const Val<T>& angle) {
  using C = Coefficients<T>;
  return fma(quarters, C::half_pi[0], fma(quarters, C::half_pi[1], angle));
}

/// head + tail is asin(a) up to a = 1/2, and acos(a) / 2 beyond it.
template <Real T>
struct Arc {
  Bool beyond_half;
  Val<T> head;
  Val<T> tail;
};

template <Real T>
Arc<T> arc_of(const Val<T>& a) {
  const Bool beyond_half = a > T{0.5};
  const Val<T> folded = fma(a, T{-0.5}, T{0.5});
  const Val<T> square = select(beyond_half, folded, a * a);
  const Val<T> head = select(beyond_half, sqrt(folded), a);
  return {beyond_half, head, head * square * polynomial(square, Coefficients<T>::asin)};
}

template <Real T>
Val<T> arcsine(const Val<T>& x) {
  using C = Coefficients<T>;
  const Arc<T> arc = arc_of<T>(abs(x));
  const Val<T> far = fma(arc.head, T{-2}, C::half_pi[0]) + fma(arc.tail, T{-2}, C::half_pi[1]);
  return copysign(select(arc.beyond_half, far, arc.head + arc.tail), x);
}

template <Real T>
Val<T> arccosine(const Val<T>& x) {
  const Arc<T> arc = arc_of<T>(abs(x));
  const Val<T> angle = copysign(arc.head + arc.tail, x);
  const Val<T> far_quarters = select(x < T{0}, Val<T>(T{2}), Val<T>(T{0}));
  return add_quarter_turns<T>(select(arc.beyond_half, far_quarters, T{1}),
                              select(arc.beyond_half, angle + angle, -angle));
}

template <Real T>
Val<T> arctangent(const Machine& machine, const Val<T>& x) {
  using C = Coefficients<T>;
  const Val<T> a = abs(x);
  const Bool steep = a > T{1};
  const Val<T> angle = odd_polynomial<T>(select(steep, reciprocal(machine, a), a), C::atan);
  return copysign(select(steep, C::half_pi[0] + (C::half_pi[1] - angle), angle), x);
}

template <Real T>
Val<T> direction(const Val<T>& y, const Val<T>& x) {
  const Val<T> rise = abs(y);
  const Val<T> run = abs(x);
  const Bool steep = rise > run;
  const Val<T> ratio = select(steep, run, rise) / select(steep, rise, run);
  // Equal sides settle 0 / 0 and infinity / infinity.
  const Val<T> level = select(run == T{0}, Val<T>(T{0}), Val<T>(T{1}));
  const Val<T> slope = select(rise == run, level, ratio);
  const Val<T> angle = flip_sign(odd_polynomial(slope, Coefficients<T>::atan), bits_of(x));
  const Val<T> flat_quarters = select(signbit(x), Val<T>(T{2}), Val<T>(T{0}));
  return copysign(
      add_quarter_turns<T>(select(steep, T{1}, flat_quarters), select(steep, -angle, angle)), y);
}

}  // namespace

F32 asin(const Machine&, const F32& x) { return arcsine(x); }
F64 asin(const Machine&, const F64& x) { return arcsine(x); }

F32 acos(const Machine&, const F32& x) { return arccosine(x); }
F64 acos(const Machine&, const F64& x) { return arccosine(x); }

F32 atan(const Machine& machine, const F32& x) { return arctangent(machine, x); }
F64 atan(const Machine& machine, const F64& x) { return arctangent(machine, x); }

F32 atan2(const Machine&, const F32& y, const F32& x) { return direction(y, x); }
F64 atan2(const Machine&, const F64& y, const F64& x) { return direction(y, x); }

}  // namespace tessel::lower::math
