// The state of the host that a result must not depend on, and the choice of a device.
#include <cfenv>
#include <cstdlib>
#include <locale>
#include <optional>

#include "support/fixture.hpp"
#include "support/setting.hpp"

namespace tessel::test {
namespace {

/// Writes 1234.5 as 1.234,5 for as long as it lives.
class CommaLocale {
  struct Punctuation : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };

 public:
  ~CommaLocale() { std::locale::global(before_); }

 private:
  std::locale before_ = std::locale::global(std::locale(std::locale::classic(), new Punctuation));
};

TEST_P(Conformance, TheLocaleChangesNoResultAndNoMessage) {
  const auto kernel = [](Slice<float> s, U32 index) {
    Shared<float> shared(2000);
    shared[index % 2000] = s[0] + 1234.5f;
    print("{} {}", shared[1500], index);
    s[index] = shared[1500];
  };
  const auto s = device.alloc<float>(1501);
  const CommaLocale locale;
  const std::string text = captured_stdout([&] {
    device.launch(kernel, one_block(1), s, 1500);
    device.sync();
    device.launch(kernel, one_block(1), s, 49'500);
    expect_error<KernelError>([&] { device.sync(); }, {"49,500", "1,501"});
  });
  EXPECT_EQ(text, "1234.5 1500\n1234.5 49500\n");
  expect_holds(s.view(1500, 1), {1234.5f});
}

/// Flushes subnormal numbers to zero and rounds upwards, for as long as it lives.
class HostileFloatMode {
 public:
  HostileFloatMode() {
    std::fegetenv(&before_);
    std::fenv_t flushing = before_;
#if defined(__x86_64__)
    flushing.__mxcsr |= 0x8040;
#elif defined(__aarch64__)
    flushing.__fpcr |= 1u << 24;
#endif
    std::fesetenv(&flushing);
    std::fesetround(FE_UPWARD);
  }
  ~HostileFloatMode() { std::fesetenv(&before_); }

  static bool is_on() {
    volatile float tiny = 0x1p-126f;
    tiny = tiny / 4;
    return detail::bits_of<float>(tiny) == 0 && std::fegetround() == FE_UPWARD;
  }

 private:
  std::fenv_t before_;
};

TEST_P(Conformance, TheHostsFloatModeChangesNoResult) {
  if (!offers<double>(device) || !has_or_skip(device.features().subnormals, "subnormals")) return;
  const auto kernel = [](Slice<const float> in, Columns<float> out, F64 argument, F32 narrowed) {
    const U32 i = global_id();
    out[0][i] = in[i] * 3;
    out[1][i] = F32(0x1p-126f) / 8 + F32(0x1p-149f);
    out[2][i] = argument;
    out[3][i] = narrowed;
    out[4][i] = in[i] + 1;
    out[5][i] = F32(1) + F32(0x1p-30f);
  };
  constexpr u32 count = 100'000;
  const auto in = device.upload(std::vector(count, 0x1p-140f));
  const auto out = columns<float>(device, 6, count);
  {
    const HostileFloatMode mode;
    if (!mode.is_on()) GTEST_SKIP() << "this processor's flush-to-zero mode is not known";
    device.launch(kernel, Grid::cover(count), in, out, 0x1p-140f, 0x1p-140);
    device.sync();
    EXPECT_TRUE(mode.is_on()) << "the launch did not restore the mode";
  }
  const float expected[] = {0x3p-140f, 0x1p-129f + 0x1p-149f, 0x1p-140f, 0x1p-140f, 1, 1};
  for (std::size_t k = 0; k < out.size(); ++k) {
    expect_each(out[k], [&](u32) { return expected[k]; }, std::to_string(k));
  }
}

TEST_P(Conformance, TheEnvironmentChoosesTheDevice) {
  const Setting unset("TESSEL_DEVICE", nullptr);
  EXPECT_EQ(Device::open().name(), Device::list().at(0).name);
  const Setting chosen("TESSEL_DEVICE", GetParam().c_str());
  EXPECT_EQ(Device::open().name(), GetParam());
  const Setting unknown("TESSEL_DEVICE", "abacus");
  expect_error<DeviceError>([] { Device::open(); }, {"abacus"});
}

TEST_P(Conformance, ADeviceDescribesItself) {
  const Features& features = device.features();
  EXPECT_EQ(device.name(), GetParam());
  EXPECT_FALSE(device.description().empty());
  EXPECT_TRUE(std::has_single_bit(features.warp_size) && features.warp_size >= 8 &&
              features.warp_size <= 64);
  EXPECT_GT(features.memory_bytes, 0u);
  EXPECT_GE(features.max_shared_bytes, 16'384u);
}

}  // namespace
}  // namespace tessel::test
