#include "reference.hpp"

namespace tessel::test {
namespace {

using namespace reference;

template <class A, class B, class Result>
constexpr bool adds_to = std::same_as<decltype(std::declval<A>() + std::declval<B>()), Result>;

static_assert(adds_to<U8, U8, I32> && adds_to<Bool, Bool, I32> && adds_to<I16, U32, U32>);
static_assert(adds_to<I32, U32, U32> && adds_to<I64, U32, I64> && adds_to<I64, U64, U64>);
static_assert(adds_to<F32, double, F32> && adds_to<double, F16, F16> && adds_to<I32, double, F64>);
static_assert(adds_to<F32, F64, F64> && adds_to<U64, F32, F32> && adds_to<F16, BF16, F32>);
static_assert(adds_to<F16, int, F16> && adds_to<BF16, float, F32>);
static_assert(std::same_as<decltype(U8() << U64()), I32> && std::same_as<decltype(-U8()), I32>);

/// The type in which `A` and `B` are added. C++20 has no rule for the 16-bit floats.
template <class A, class B>
using Common = std::conditional_t<Small<A> && (std::same_as<A, B> || std::integral<B>), A,
                                  decltype(+A{} + +B{})>;

/// Of two zeros `min` and `max` may give either, so their results have 0 added.
template <class A, class B>
std::vector<U64> device_results(const A& a, const B& b) {
  std::vector<U64> results;
  const auto put = [&](const auto&... values) { (results.push_back(to_bits(values)), ...); };
  put(a + b, a - b, a * b, a / b, min(a, b) + 0, max(a, b) + 0);
  put(a == b, a != b, a<b, a <= b, a> b, a >= b, a && b, a || b, !a, -a, +a);
  if constexpr (requires { a % b; }) put(a % b, +(a & b), +(a | b), +(a ^ b), a << b, a >> b, ~a);
  return results;
}

template <class A, class B>
void add_host_results(Expected& expected, A a, B b) {
  using C = Common<A, B>;
  using Promoted = Common<A, A>;
  const C x = convert<C>(a);
  const C y = convert<C>(b);
  std::size_t row = 0;
  const auto put = [&](const char* name, auto value) { expected.add(row++, name, value); };
  put("a + b", add(x, y));
  put("a - b", subtract(x, y));
  put("a * b", multiply(x, y));
  put("a / b", divide(x, y));
  put("min(a, b)", add(minimum(x, y), C{}));
  put("max(a, b)", add(maximum(x, y), C{}));
  put("a == b", x == y);
  put("a != b", x != y);
  put("a < b", x < y);
  put("a <= b", x <= y);
  put("a > b", x > y);
  put("a >= b", x >= y);
  put("a && b", convert<bool>(a) && convert<bool>(b));
  put("a || b", convert<bool>(a) || convert<bool>(b));
  put("!a", !convert<bool>(a));
  put("-a", negate(convert<Promoted>(a)));
  put("+a", convert<Promoted>(a));
  if constexpr (std::integral<C>) {
    put("a % b", modulo(x, y));
    put("a & b", x & y);
    put("a | b", x | y);
    put("a ^ b", x ^ y);
    put("a << b", shift_left(a, b));
    put("a >> b", shift_right(a, b));
    put("~a", ~convert<Promoted>(a));
  }
}

/// What the compiler knows of the operands, since each case takes another path through it.
enum class Operands { varying, uniform, constant_right, constant_left };

/// Each constant adds a copy of every operator to the kernel, so there are fewer of them.
template <class T>
std::vector<T> constants() {
  std::vector<T> values;
  for (const int x : {0, 1, -1, 2, 7, 32}) values.push_back(static_cast<T>(x));
  if constexpr (std::integral<T>) {
    values.insert(values.end(), {std::numeric_limits<T>::min(), std::numeric_limits<T>::max()});
  } else {
    values.insert(values.end(), {-0.0f, std::numeric_limits<float>::quiet_NaN()});
  }
  return values;
}

template <class T>
std::vector<T> left_values(Operands operands) {
  return operands == Operands::constant_left ? constants<T>() : edge_values<T>();
}

template <class T>
std::vector<T> right_values(Operands operands) {
  return operands == Operands::constant_right ? constants<T>() : edge_values<T>();
}

template <class A, class B>
void apply_operators(Slice<const A> as, Slice<const B> bs, Slice<u64> out, Operands operands) {
  const auto store = [&](const auto& lane, const Val<A>& a, const Val<B>& b) {
    u32 row = 0;
    for (const U64& result : device_results(a, b)) out[row++ * as.size() + lane] = result;
  };
  const std::vector<A> left = left_values<A>(operands);
  const std::vector<B> right = right_values<B>(operands);
  const auto width = static_cast<u32>(right.size());
  const U32 i = operands == Operands::uniform ? block_id() : global_id();
  if (operands == Operands::constant_right) {
    for (u32 x = 0; x < width; ++x) store(i * width + x, as[i * width], B{right[x]});
  } else if (operands == Operands::constant_left) {
    for (u32 y = 0; y < left.size(); ++y) store(y * width + i, A{left[y]}, bs[i]);
  } else if (operands == Operands::uniform) {
    If (thread_id() == 1) store(i, as[i], bs[i]);
  } else {
    store(i, as[i], bs[i]);
  }
}

template <class A, class B = A>
void expect_operators(const Device& device, Operands operands = Operands::varying) {
  std::vector<A> as;
  std::vector<B> bs;
  Expected expected;
  for (const A a : left_values<A>(operands)) {
    for (const B b : right_values<B>(operands)) {
      as.push_back(a);
      bs.push_back(b);
      add_host_results(expected, a, b);
    }
  }
  const Grid grids[] = {Grid::cover(as.size()),
                        {.blocks = {as.size()}, .threads = {32}},
                        Grid::cover(edge_values<A>().size()),
                        Grid::cover(edge_values<B>().size())};
  const auto out = device.alloc<u64>(expected.rows() * as.size());
  device.launch(apply_operators<A, B>, grids[static_cast<int>(operands)].with(Math::strict),
                upload(device, as), upload(device, bs), out, operands);
  expected.compare(out, {Lanes(as), Lanes(bs)});
}

TEST_P(Conformance, OperatorsOnSmallIntegersPromote) {
  expect_operators<bool>(device);
  expect_operators<i8>(device);
  expect_operators<u8>(device);
  expect_operators<i16>(device);
  expect_operators<u16>(device);
}

TEST_P(Conformance, OperatorsOnWideIntegers) {
  expect_operators<i32>(device);
  expect_operators<u32>(device);
  expect_operators<i64>(device);
  expect_operators<u64>(device);
}

TEST_P(Conformance, OperatorsOnFloats) {
  expect_operators<Half>(device);
  expect_operators<BFloat16>(device);
  expect_operators<float>(device);
  if (offers<double>(device)) expect_operators<double>(device);
}

TEST_P(Conformance, OperatorsOnMixedTypes) {
  expect_operators<i8, u16>(device);
  expect_operators<i32, u32>(device);
  expect_operators<u32, i64>(device);
  expect_operators<u64, i8>(device);
  expect_operators<i64, float>(device);
  if (offers<double>(device)) expect_operators<float, double>(device);
  expect_operators<Half, i32>(device);
  expect_operators<Half, BFloat16>(device);
}

TEST_P(Conformance, OperatorsOnUniformValues) {
  expect_operators<i32>(device, Operands::uniform);
  expect_operators<u32>(device, Operands::uniform);
  expect_operators<i64>(device, Operands::uniform);
  expect_operators<Half>(device, Operands::uniform);
  expect_operators<float>(device, Operands::uniform);
}

TEST_P(Conformance, OperatorsWithAConstantOperand) {
  for (const Operands operands : {Operands::constant_right, Operands::constant_left}) {
    expect_operators<i32>(device, operands);
    expect_operators<u64>(device, operands);
    expect_operators<float>(device, operands);
  }
}

/// For the bits of a `float`, on the host or on the device.
auto is_nan(const auto& bits) { return (bits & 0x7fff'ffffu) > 0x7f80'0000u; }

/// The results are compared in the kernel, so that all of it folds and little code is left.
template <class T>
void fold_operators(Slice<u32> wrong) {
  const std::vector<T> values = edge_values<T>();
  for (std::size_t i = 0; i < values.size(); ++i) {
    U32 rows = 0;
    for (const T b : values) {
      Expected expected;
      add_host_results(expected, T{values[i]}, b);
      u32 row = 0;
      for (const U64& result : device_results(Val<T>(T{values[i]}), Val<T>(b))) {
        const Lanes& host = expected.row(row);
        Bool same = result == host.bits[0];
        if (host.kind == detail::Kind::f32 && is_nan(static_cast<u32>(host.bits[0]))) {
          same = is_nan(result);
        }
        rows |= cast<u32>(!same) << row;
        ++row;
      }
    }
    wrong[i] = rows;
  }
}

template <class T>
void expect_folded(const Device& device) {
  const auto wrong = device.alloc<u32>(edge_values<T>().size());
  wrong.fill(~0u);
  device.launch(fold_operators<T>, one_block(1).with(Math::strict), wrong);
  expect_lanes(Lanes(wrong.read()), Lanes(std::vector<u32>(wrong.size())),
               "a bit for each operator that is wrong", {Lanes(edge_values<T>())},
               SourceLocation::current());
}

TEST_P(Conformance, OperatorsOnTwoConstants) {
  expect_folded<i32>(device);
  expect_folded<u32>(device);
  expect_folded<i64>(device);
  expect_folded<float>(device);
}

template <class T>
void expect_division_by_argument(const Device& device) {
  std::vector<T> values = edge_values<T>();
  for (u64 i = 1; i < 200; ++i) values.push_back(static_cast<T>(i * 0x9e37'79b9'7f4a'7c15));
  const auto in = device.upload(values);
  const auto out = columns<T>(device, 2, values.size());
  const auto kernel = [](Slice<const T> x, Val<T> divisor, Columns<T> results) {
    results[0][global_id()] = x[global_id()] / divisor;
    results[1][global_id()] = x[global_id()] % divisor;
  };
  for (const T divisor : edge_values<T>()) {
    SCOPED_TRACE(divisor);
    device.launch(kernel, Grid::cover(values.size()), in, divisor, out);
    expect_each(out[0], [&](u32 i) { return divide(values[i], divisor); }, "/");
    expect_each(out[1], [&](u32 i) { return modulo(values[i], divisor); }, "%");
  }
}

template <class T>
void expect_division_by_constants(const Device& device) {
  static constexpr i64 divisors[] = {3, 5, 6, 7, 10, 16, 641, 1000, -3, -7, -16, 0x7fff'fffe};
  std::vector<T> values = edge_values<T>();
  for (u64 i = 1; i < 200; ++i) values.push_back(static_cast<T>(i * 0x9e37'79b9'7f4a'7c15));
  const auto out = columns<T>(device, 2 * std::size(divisors), values.size());
  const auto kernel = [](Slice<const T> x, Columns<T> results) {
    for (std::size_t d = 0; d < std::size(divisors); ++d) {
      results[2 * d][global_id()] = x[global_id()] / static_cast<T>(divisors[d]);
      results[2 * d + 1][global_id()] = x[global_id()] % static_cast<T>(divisors[d]);
    }
  };
  device.launch(kernel, Grid::cover(values.size()), device.upload(values), out);
  for (std::size_t d = 0; d < std::size(divisors); ++d) {
    const auto divisor = static_cast<T>(divisors[d]);
    SCOPED_TRACE(divisor);
    expect_each(out[2 * d], [&](u32 i) { return divide(values[i], divisor); }, "/");
    expect_each(out[2 * d + 1], [&](u32 i) { return modulo(values[i], divisor); }, "%");
  }
}

TEST_P(Conformance, DivisionByAConstant) {
  expect_division_by_constants<u32>(device);
  expect_division_by_constants<i32>(device);
  expect_division_by_constants<u64>(device);
  expect_division_by_constants<i64>(device);
}

TEST_P(Conformance, DivisionByALaunchArgument) {
  expect_division_by_argument<u32>(device);
  expect_division_by_argument<i32>(device);
  expect_division_by_argument<u64>(device);
  expect_division_by_argument<i64>(device);
}

TEST_P(Conformance, ADivisorMayBeChosenFromLanesThatHoldAZero) {
  const auto kernel = [](Slice<i64> out, int form) {
    const I64 t = thread_id();
    const Bool is_chosen = global_id() % 10U == 0U;
    if (form == 0) out[t] = I64(1) % select(is_chosen, t, 1);
    if (form == 1) out[t] = I64(-50) / select(is_chosen, t, 1);
    if (form == 2) out[t] = I64(-50) / select(is_chosen, t - 11, 1);
  };
  for (int form = 0; form < 3; ++form) {
    const auto out = device.alloc<i64>(24);
    device.launch(kernel, one_block(24), out, form);
    expect_each(out, [&](i64 t) -> i64 {
      const i64 divisor = t % 10 != 0 ? 1 : form == 2 ? t - 11 : t;
      if (divisor == 0) return 0;
      return form == 0 ? 1 % divisor : -50 / divisor;
    });
  }
}

TEST_P(Conformance, AShiftedValueTimesZeroIsZero) {
  const auto kernel = [](Slice<u32> out, U32 one, int form) {
    const U32 i = thread_id();
    if (form == 0) out[i] = (one << i) * (4U >> i);
    if (form == 1) out[i] = ((one << i) + 0x10000U) * (4U >> i) % 0x10000U;
    if (form == 2) out[i] = one * (1U << i) * (4U >> i);
    if (form == 3) out[i] = (cast<u64>(one) << i) * (u64{4} >> i);
    if (form == 4) {
      const auto lanes = Simd<u32, 8>::iota();
      If (i == 0U) store(out, 0, (one << lanes) * (4U >> lanes));
    }
  };
  for (const int form : {0, 1, 2, 3, 4}) {
    const auto out = device.alloc<u32>(8);
    device.launch(kernel, one_block(5), out, 1, form);
    expect_holds(out, {4, 4, 4, 0, 0, 0, 0, 0}, "form " + std::to_string(form));
  }
}

TEST_P(Conformance, AChainOfExtremesMayTakeANegation) {
  const auto kernel = [](Slice<i32> s, I32 x, int form) {
    I32 own = s[thread_id()];
    if (form == 0) own = max(abs(x), own);
    if (form == 1) own = max(abs(x), abs(x + 2));
    if (form == 2) own = min(abs(x), own + 20);
    if (form == 3) own = max(max(-x, own), x + 1);
    if (form == 4) own = max(min(x, 0), abs(own - 34));
    if (form == 5) own = max(max(-x, own), s[thread_id() ^ 1U] - 1);
    if (form == 6) own = max(max(x * -1, own), x);
    if (form == 7) own = max(max(~x + 1, own), x);
    if (form == 8) own = -min(min(-(x + 42), own), x + 42);
    if (form == 9) {
      For (i, 0, -s[0] * 3, -1) own = max(own, i - x);
    }
    s[2 + thread_id()] = own;
  };
  for (int form = 0; form < 10; ++form) {
    const auto s = device.upload<i32>({13, 13, 0, 0});
    device.launch(kernel, one_block(2), s, -21, form);
    expect_holds(s, {13, 13, 21, 21}, "in form " + std::to_string(form));
  }
}

TEST_P(Conformance, ATestOfAWordOfConditionsMayJoinAnother) {
  const auto kernel = [](Slice<u32> s, U32 shift, U32 chosen) {
    const U32 t = thread_id();
    const Bool both = (shift + t == 17U) & (chosen == 0U);
    const U32 word = select(both, 1U, 0U) | select(both, 2U, 0U);
    Bool wanted = t < s[5];
    If (t == chosen) wanted = s[4] == 3U;
    s[t] = select(wanted & (word == 0U), 5U, 0U);
  };
  const auto s = device.upload<u32>({9, 9, 9, 9, 3, 3});
  device.launch(kernel, one_block(4), s, 16, 0);
  expect_holds(s, {5, 0, 5, 0, 3, 3});
}

}  // namespace
}  // namespace tessel::test
