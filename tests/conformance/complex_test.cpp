// Complex numbers.
#include <tessel/complex.hpp>
#include <tessel/testing.hpp>

#include "support/fixture.hpp"

namespace tessel::test {
namespace {

template <class F>
void check_complex(const Device& device, F tolerance) {
  using Z = std::complex<F>;
  static constexpr auto formulas = []<class V>(V a, V b) {
    using std::polar;
    V c = a;
    c += b;
    c *= b;
    c -= F(1);
    c /= b;
    return std::vector<V>{a + b,
                          a - b,
                          -a,
                          a * b,
                          a / b,
                          a * F(2),
                          F(1) - a,
                          c,
                          conj(a),
                          norm(a),
                          abs(a),
                          arg(a),
                          exp(a),
                          log(a),
                          sqrt(a),
                          pow(a, b),
                          polar(abs(a), b.imag())};
  };
  const std::vector<Z> as = {{1, 2}, {-3, F(0.5)}, {-4, -F(0)}, {F(0.25), -1}};
  const std::vector<Z> bs = {{3, -1}, {F(0.5), F(0.5)}, {0, 1}, {-2, 0}};
  const auto results =
      harness_map(device, [](Val<Z> a, Val<Z> b) { return formulas(a, b); }, as, bs);
  for (std::size_t t = 0; t < as.size(); ++t) {
    const std::vector<Z> expected = formulas(as[t], bs[t]);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      EXPECT_LE(abs(results[t][i] - expected[i]), tolerance * abs(expected[i])) << t << ", " << i;
    }
  }
}

TEST_P(Conformance, ComplexNumbersAgreeWithTheHost) {
  check_complex<float>(device, 2e-6f);
  if (offers<double>(device)) check_complex<double>(device, 4e-15);
  const auto ratio = [](C32 a, C32 b) { return std::pair(a / b, a == b); };
  const std::complex huge(1e30f, 1e30f);
  EXPECT_EQ(harness(device, ratio, huge, huge), std::pair(std::complex(1.0f), true));
}

template <class F>
void check_extreme_complex(const Device& device) {
  using Z = std::complex<F>;
  using Limits = std::numeric_limits<F>;
  const F most = Limits::max();
  const F least = Limits::min();
  const std::vector<Z> as = {{most, most}, {-most, most}, {most, -most / 2},
                             {most, 0},    {-most, -1},   {least, least}};
  const std::vector<Z> bs = {{most, most}, {2, 2}, {4, -3}, {1, 0}, {most, -most}, {least, 0}};
  const auto results =
      harness_map(device, [](Val<Z> a, Val<Z> b) { return std::pair(a / b, sqrt(a)); }, as, bs);
  for (std::size_t t = 0; t < as.size(); ++t) {
    using Wide = std::complex<long double>;
    const auto error = [](Wide value, Wide exact) { return abs(value - exact) / abs(exact); };
    EXPECT_LE(error(results[t].first, Wide(as[t]) / Wide(bs[t])), 4 * Limits::epsilon()) << t;
    EXPECT_LE(error(results[t].second, sqrt(Wide(as[t]))), 4 * Limits::epsilon()) << t;
  }
}

TEST_P(Conformance, ComplexQuotientsAndRootsCoverTheWholeRange) {
  check_extreme_complex<float>(device);
  if (offers<double>(device)) check_extreme_complex<double>(device);
}

TEST_P(Conformance, AComplexNumberIsAssignedOneOfTheOtherPrecision) {
  if (!offers<double>(device)) return;
  const auto narrowed = [](C64 wide) {
    C32 narrow;
    narrow = wide;
    return narrow;
  };
  EXPECT_EQ(harness(device, narrowed, std::complex(0.1, 2.0)), std::complex(0.1f, 2.0f));
}

TEST_P(Conformance, ComplexZeroHasPowers) {
  EXPECT_EQ(harness(device, [](C32 zero) { return pow(zero, 2); }, 0.0f), std::complex(0.0f));
  if (!offers<double>(device)) return;
  const auto powers = [](C32 zero) {
    const C64 wide = +pow(zero, 0);
    return std::tuple(real(wide), imag(wide));
  };
  EXPECT_EQ(harness(device, powers, 0.0f), std::tuple(1.0, 0.0));
}

}  // namespace
}  // namespace tessel::test
