// Kernels of outside PTX, on the devices that run it.
#include <tessel/ptx/source.hpp>

#include "support/fixture.hpp"

namespace tessel::test {
namespace {

const std::string module_text = "\xef\xbb\xbf// caf\xc3\xa9\r\n" + std::string(R"(.version 7.0
.target sm_75
.address_size 64
.global .u32 launches;
.extern .shared .align 4 .b8 tile[];
.visible .entry reverse(.param .u8 p0, .param .u64 p1, .param .f32 p2, .param .align 4 .b8 p3[8]) .maxntid 64 {
  .reg .b64 a; .reg .b32 t, n, s, x, y;
  ld.param.u64 a, [p1]; mov.u32 t, %tid.x; mad.wide.u32 a, t, 4, a; ld.global.f32 x, [a];
  mov.u32 s, tile; mad.lo.u32 n, t, 4, s; st.shared.f32 [n], x; bar.sync 0;
  ld.param.u8 n, [p0]; sub.u32 n, n, t; mad.lo.u32 n, n, 4, s; ld.shared.f32 x, [n];
  ld.param.f32 y, [p2]; mul.f32 x, x, y; ld.param.f32 y, [p3+4]; add.f32 x, x, y; st.global.f32 [a], x;
}
.visible .entry count(.param .u64 p0) {
  .reg .b64 a; .reg .b32 n; ld.param.u64 a, [p0]; atom.global.add.u32 n, [launches], 1; st.global.u32 [a], n;
}
)") + '\0';

bool runs_ptx(const Device& device) { return device.features().ptx_capability != 0; }

TEST_P(Conformance, AnOutsideKernelIsLaunched) {
  if (!runs_ptx(device)) {
    expect_error<ArgumentError>([&] { device.load_ptx(module_text); }, {"does not run PTX"});
    GTEST_SKIP() << "the device does not run PTX";
  }
  const PtxModule module = device.load_ptx(module_text);
  const auto values = device.upload<float>({9, 1, 2, 3});
  device.launch(module.kernel("reverse").with_shared_bytes(60'000), one_block(3), 2,
                values.view(1, 3), 10, std::array{0.0f, 0.5f});
  expect_holds(values, {9, 30.5f, 20.5f, 10.5f});
  const auto seen = device.alloc<u32>(1);
  for (int i = 0; i < 3; ++i)
    device.launch(module.kernel("count"), Grid{}, std::vector<PtxArgument>{seen});
  expect_holds(seen, {2});
}

TEST_P(Conformance, AnOutsideKernelIsCheckedAgainstItsSignature) {
  if (!runs_ptx(device)) GTEST_SKIP() << "the device does not run PTX";
  const PtxModule module = device.load_ptx(module_text);
  const PtxKernel kernel = module.kernel("reverse");
  const auto values = device.alloc<float>(4);
  const std::array<float, 2> pair{};
  const auto refuses = [](const std::function<void()>& work, const char* text) {
    expect_error<ArgumentError>(work, {text});
  };
  refuses([&] { module.kernel("other"); }, "reverse, count");
  refuses([&] { device.launch(kernel, Grid{}, 1); }, "takes 4 arguments");
  refuses([&] { device.launch(kernel, Grid{}, 300, values, 1, pair); }, "p0");
  refuses([&] { device.launch(kernel, Grid{}, 1, 0.5, 1, pair); }, "p1");
  refuses([&] { device.launch(kernel, Grid{}, 1, values, values, pair); }, "p2");
  refuses([&] { device.launch(kernel, one_block(65), 1, values, 1, pair); }, ".maxntid");
  refuses([&] { device.launch(kernel, Grid::cover(4), 1, values, 1, pair); }, "Grid::cover");
  refuses([&] { Device::open(device.name()).launch(kernel, Grid{}, 1, values, 1, pair); },
          "another open device");
  expect_error<ptx::InvalidModule>(
      [&] { device.load_ptx(".version 7.0\n.target sm_75\nadd;", "bad.ptx"); }, {"bad.ptx:3"});
  expect_device_works();
}

}  // namespace
}  // namespace tessel::test
