// Makes a handler from a function of one lane.
#pragma once

#include "ptx/emulator/decoder.hpp"
#include "ptx/emulator/warp.hpp"

namespace tessel::ptx::emulator {

using Word = std::uint64_t;

/// Sets each of these lanes of a register to `compute(lane)`.
template <std::invocable<unsigned> Compute>
[[gnu::always_inline]] inline void set_lanes(Lanes& result, Mask lanes, const Compute& compute) {
  if (lanes != all_lanes)
    return for_lanes(lanes, [&](unsigned lane) { result[lane] = compute(lane); });
  // A lane reads only itself, even if the result is a source too.
#if defined(__clang__)
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
  for (unsigned lane = 0; lane < warp_size; ++lane) result[lane] = compute(lane);
}

template <std::predicate<unsigned> Test>
Mask lanes_where(Mask lanes, const Test& test) {
  Mask found = 0;
  for_lanes(lanes, [&](unsigned lane) { found |= Mask{test(lane)} << lane; });
  return found;
}

/// `Function` takes the operation and one to four sources.
template <auto Function>
void lanewise(Warp& warp, const Op& op, Mask lanes) {
  using F = decltype(Function);
  const Lanes& a = warp.read(op.x[1]);
  const Lanes& b = warp.read(op.x[2]);
  const Lanes& c = warp.read(op.x[3]);
  const Lanes& d = warp.read(op.x[4]);
  set_lanes(warp.write(op.x[0]), lanes, [&](unsigned i) -> Word {
    if constexpr (std::invocable<F, const Op&, Word>) {
      return Function(op, a[i]);
    } else if constexpr (std::invocable<F, const Op&, Word, Word>) {
      return Function(op, a[i], b[i]);
    } else if constexpr (std::invocable<F, const Op&, Word, Word, Word>) {
      return Function(op, a[i], b[i], c[i]);
    } else {
      return Function(op, a[i], b[i], c[i], d[i]);
    }
  });
}

/// Decodes an instruction whose operands are a result and sources of its type.
template <auto Function>
void plain(Decoder& decoder) {
  decoder.take_operands(lanewise<Function>, decoder.op.type);
}

inline std::int64_t as_signed(Word word) { return static_cast<std::int64_t>(word); }
inline std::uint32_t low_word(Word word) { return static_cast<std::uint32_t>(word); }

/// Compares by the type's sign.
inline bool is_less(Scalar type, Word a, Word b) {
  return type.is_signed ? as_signed(type.extended(a)) < as_signed(type.extended(b))
                        : (a & type.mask()) < (b & type.mask());
}

/// The nearest value that `to` holds.
Word saturated(Scalar to, Scalar from, Word value);

/// Applies a function of one element to each of a packed pair, or to the only one.
template <auto Function>
inline constexpr auto by_element = [](const Op& op, Word a, Word b, Word c) {
  Word result = Function(op, a, b, c) & op.type.mask();
  const unsigned shift = op.type.bits;
  if (op.type.count == 2) result |= Function(op, a >> shift, b >> shift, c >> shift) << shift;
  return result;
};

}  // namespace tessel::ptx::emulator
