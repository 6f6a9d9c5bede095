// The emulator on a tiled product of matrices, against the same product in scalar C++.
#include <fmt/format.h>

#include <algorithm>
#include <random>

#include <tessel/ptx/emulator.hpp>

#include "suites.hpp"
#include "timing.hpp"

namespace bench {
namespace {

using namespace tessel;

constexpr unsigned size = 256;
constexpr unsigned tile = 16;
constexpr int rounds = 7;

/// The usual kernel, as a compiler writes it: a thread for each element, and an unrolled inner
/// loop.
std::string kernel_text() {
  std::string products;
  for (unsigned k = 0; k < tile; ++k) {
    products += fmt::format(
        "ld.shared.f32 x, [row+{}]; ld.shared.f32 y, [column+{}]; fma.rn.f32 sum, x, y, sum;\n",
        4 * k, 4 * tile * k);
  }
  return fmt::format(R"(.version 8.0
.target sm_80
.address_size 64
.entry product(.param .u64 p0, .param .u64 p1, .param .u64 p2) {{
  .shared .f32 left[{area}]; .shared .f32 right[{area}];
  .reg .b64 a, b, c; .reg .b32 tx, ty, i, j, k, t, row, column, own_left, own_right;
  .reg .f32 x, y, sum; .reg .pred more;
  ld.param.u64 a, [p0]; ld.param.u64 b, [p1]; ld.param.u64 c, [p2];
  mov.u32 tx, %tid.x; mov.u32 ty, %tid.y; mov.u32 i, %ctaid.y; mov.u32 j, %ctaid.x;
  mad.lo.u32 i, i, {tile}, ty; mad.lo.u32 j, j, {tile}, tx;
  mad.lo.u32 t, i, {size}, tx; mad.wide.u32 a, t, 4, a;
  mad.lo.u32 t, ty, {size}, j; mad.wide.u32 b, t, 4, b;
  mad.lo.u32 t, i, {size}, j; mad.wide.u32 c, t, 4, c;
  mov.u32 row, left; mad.lo.u32 row, ty, 4 * {tile}, row; mad.lo.u32 own_left, tx, 4, row;
  mov.u32 column, right; mad.lo.u32 column, tx, 4, column; mad.lo.u32 own_right, ty, 4 * {tile}, column;
  mov.f32 sum, 0.0; mov.u32 k, 0;
next:
  ld.global.f32 x, [a]; st.shared.f32 [own_left], x; ld.global.f32 y, [b]; st.shared.f32 [own_right], y;
  bar.sync 0;
  {products}
  bar.sync 0;
  add.u64 a, a, 4 * {tile}; add.u64 b, b, 4 * {tile} * {size}; add.u32 k, k, {tile};
  setp.lt.u32 more, k, {size}; @more bra next;
  st.global.f32 [c], sum;
}})",
                     fmt::arg("tile", tile), fmt::arg("area", tile * tile), fmt::arg("size", size),
                     fmt::arg("products", products));
}

/// This file is compiled with -O2 and no vectorising.
[[gnu::noinline]] void scalar_product(const float* a, const float* b, float* c) {
  std::fill_n(c, size * size, 0.0f);
  for (unsigned top = 0; top < size; top += tile) {
    for (unsigned left = 0; left < size; left += tile) {
      for (unsigned first = 0; first < size; first += tile) {
        for (unsigned i = top; i < top + tile; ++i) {
          for (unsigned j = left; j < left + tile; ++j) {
            float sum = c[i * size + j];
            for (unsigned k = first; k < first + tile; ++k)
              sum += a[i * size + k] * b[k * size + j];
            c[i * size + j] = sum;
          }
        }
      }
    }
  }
}

Row measure_emulation(bool check) {
  std::mt19937 random(1);
  std::vector<float> a(size * size);
  std::vector<float> b(size * size);
  // Small whole numbers, so that fusing changes no sum.
  for (std::vector<float>* matrix : {&a, &b})
    std::ranges::generate(*matrix, [&] { return static_cast<float>(random() % 19) - 9; });
  std::vector<float> emulated(size * size);
  std::vector<float> plain(size * size);
  ptx::Emulator emulator(ptx::load(kernel_text()));
  const ptx::Launch launch{
      .grid = {size / tile, size / tile}, .block = {tile, tile}, .check = check, .cores = 1};
  std::vector<double> own;
  std::vector<double> peer;
  // The two take turns. The peer is so much shorter that it runs several times in each.
  for (int round = 0; round < rounds; ++round) {
    own.push_back(seconds_of([&] { emulator.run("product", launch, {a, b, emulated}); }));
    for (int i = 0; i < rounds; ++i)
      peer.push_back(seconds_of([&] { scalar_product(a.data(), b.data(), plain.data()); }));
  }
  if (emulated != plain) throw std::runtime_error("the emulator's product is wrong");
  return {.name = check ? "emulate-checked" : "emulate",
          .seconds = median(own),
          .peers = {{"scalar C++", median(peer)}},
          .details = {{"time_ratio", median(own) / median(peer)}}};
}

}  // namespace

Suite ptx_suite() {
  return {.name = "ptx",
          .cases = {{"parse", measure_ptx_parsing},
                    {"emulate", [](const Device&) { return measure_emulation(false); }},
                    {"emulate-checked", [](const Device&) { return measure_emulation(true); }}}};
}

}  // namespace bench
