// `wgmma` in each type and layout: against plain sums of small numbers, and bit for bit against an
// H100 on random operands.
#include <fmt/format.h>

#include <cstring>
#include <random>

#include <tessel/tessel.hpp>

#include "ptx/emulator/floats.hpp"
#include "ptx/emulator/gpu.hpp"
#include "ptx/emulator/kernels.hpp"

namespace tessel::test {
namespace {

using ptx::emulator::Format;

constexpr unsigned threads = 128;
/// Of shared memory, in which A is first. The registers follow them in the kernel's input.
constexpr unsigned a_bytes = 8192;
constexpr unsigned tile_bytes = a_bytes + 32768;

struct Type {
  const char* name;
  unsigned bytes;
  Format format = Format::none;

  std::uint64_t bits_of(double value) const {
    if (format == Format::none) return static_cast<std::uint64_t>(static_cast<std::int64_t>(value));
    return encode(format, value, ptx::emulator::Rounding::nearest);
  }
};

constexpr Type f16{"f16", 2, Format::f16};
constexpr Type bf16{"bf16", 2, Format::bf16};
constexpr Type tf32{"tf32", 4, Format::tf32};
constexpr Type f32{"f32", 4, Format::f32};
constexpr Type e4m3{"e4m3", 1, Format::e4m3};
constexpr Type e5m2{"e5m2", 1, Format::e5m2};
constexpr Type s8{"s8", 1};
constexpr Type u8{"u8", 1};
constexpr Type s32{"s32", 4};

struct Types {
  Type d;
  Type a;
  Type b;
  bool saturates = false;
};

void PrintTo(const Types& types, std::ostream* stream) {
  *stream << types.d.name << '_' << types.a.name << '_' << types.b.name
          << (types.saturates ? "_satfinite" : "");
}

enum class Source : std::uint8_t { along_k, across_k, registers };

struct Form : Types {
  unsigned n;
  unsigned swizzle;
  Source a_source;
  Source b_source;
  bool adds;
  int a_sign;
  int b_sign;

  unsigned depth() const { return 32 / a.bytes; }
  unsigned sum_registers() const { return n * d.bytes / 8; }

  /// The canonical layouts of the ISA. A tile along k starts within its swizzle, as all but the
  /// first steps of a loop do.
  unsigned start(Source source) const { return source == Source::along_k && swizzle > 32 ? 32 : 0; }
  unsigned leading() const { return swizzle == 0 ? 128 : 16 * swizzle; }
  unsigned stride() const { return swizzle == 0 ? 256 : 8 * swizzle; }
  unsigned offset(Source source, unsigned row, unsigned k) const {
    const unsigned byte = (source == Source::along_k ? k : row) * a.bytes;
    if (swizzle == 0 && source == Source::along_k)
      return row / 8 * stride() + row % 8 * 16 + byte / 16 * leading() + byte % 16;
    if (swizzle == 0) return byte / 16 * stride() + byte % 16 + k % 8 * 16 + k / 8 * leading();
    const unsigned plain =
        source == Source::along_k
            ? start(source) + row / 8 * stride() + row % 8 * swizzle + byte
            : byte / swizzle * leading() + byte % swizzle + k % 8 * swizzle + k / 8 * stride();
    return plain ^ plain / 128 % (swizzle / 16) * 16;
  }
  std::uint64_t descriptor(Source source, unsigned first) const {
    const std::uint64_t mode = swizzle == 128 ? 1 : swizzle == 64 ? 2 : swizzle == 32 ? 3 : 0;
    return (first + start(source)) / 16 | leading() / 16 << 16 |
           std::uint64_t{stride() / 16} << 32 | mode << 62;
  }

  std::string instruction() const {
    std::string sums = "d0";
    for (unsigned i = 1; i < sum_registers(); ++i) sums += fmt::format(", d{}", i);
    std::string text =
        fmt::format("wgmma.mma_async.sync.aligned.m64n{}k{}{}.{}.{}.{} {{{}}}, {}, b, {:d}", n,
                    depth(), saturates ? ".satfinite" : "", d.name, a.name, b.name, sums,
                    a_source == Source::registers ? "{x0, x1, x2, x3}" : "a", adds);
    if (a.format != Format::none) text += fmt::format(", {}, {}", a_sign, b_sign);
    if (a.bytes == 2 && a_source != Source::registers)
      text += a_source == Source::across_k ? ", 1" : ", 0";
    if (a.bytes == 2) text += b_source == Source::across_k ? ", 1" : ", 0";
    return text + ";\n";
  }

  std::string module() const {
    std::string loads;
    std::string stores;
    for (unsigned i = 0; i < 4 + sum_registers(); ++i) {
      loads += fmt::format("ld.global.b32 {}{}, [in+{}];\n", i < 4 ? 'x' : 'd', i < 4 ? i : i - 4,
                           4 * threads * i);
      if (i >= 4)
        stores += fmt::format("st.global.b32 [out+{}], d{};\n", 4 * threads * (i - 4), i - 4);
    }
    return fmt::format(R"(.version 8.4 .target sm_90a .address_size 64
      .entry k(.param .u64 p0, .param .u64 p1) {{
        .shared .align 1024 .b8 tile[{0}]; .reg .b64 in, out, a, b; .reg .b32 at, i, x<4>, d<128>; .reg .pred p;
        ld.param.u64 in, [p0]; ld.param.u64 out, [p1]; mov.u32 i, %tid.x; mov.u32 at, tile;
        shr.u32 x0, at, 4; cvt.u64.u32 a, x0; add.u64 b, a, {2:#x}; add.u64 a, a, {1:#x};
        mad.wide.u32 in, i, 4, in; mad.wide.u32 out, i, 4, out; mad.lo.u32 at, i, 4, at; mov.u32 i, 0;
        next: ld.global.b32 x0, [in]; st.shared.b32 [at], x0; add.u64 in, in, 512; add.u32 at, at, 512;
        add.u32 i, i, 512; setp.lt.u32 p, i, {0}; @p bra next;
        fence.proxy.async; bar.sync 0; {3} wgmma.fence.sync.aligned; {4}
        wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; {5} }})",
                       tile_bytes, descriptor(a_source, 0), descriptor(b_source, a_bytes), loads,
                       instruction(), stores);
  }

  /// The byte of an element among a warpgroup's registers, where a lane has `run` in a row.
  static unsigned in_registers(unsigned row, unsigned column, unsigned run, unsigned bytes) {
    const unsigned thread = row / 16 * 32 + row % 8 * 4 + column / run % 4;
    const unsigned byte = ((column / run / 4 * 2 + row / 8 % 2) * run + column % run) * bytes;
    return (byte / 4 * threads + thread) * 4 + byte % 4;
  }
  unsigned sum_at(unsigned row, unsigned column) const {
    return in_registers(row, column, 2, d.bytes);
  }

  /// `bits` gives each element, from its type, its matrix (0 for A, to 2), its row and its column.
  template <class Bits>
  Words input(const Bits& bits) const {
    Words words(tile_bytes / 4 + (4 + sum_registers()) * threads);
    const auto set = [&](unsigned byte, const Type& type, unsigned matrix, unsigned row,
                         unsigned column) {
      const std::uint64_t value = bits(type, matrix, row, column);
      std::memcpy(reinterpret_cast<char*>(words.data()) + byte, &value, type.bytes);
    };
    for (unsigned k = 0; k < depth(); ++k) {
      for (unsigned row = 0; row < 64; ++row) {
        set(a_source == Source::registers ? tile_bytes + in_registers(row, k, 4 / a.bytes, a.bytes)
                                          : offset(a_source, row, k),
            a, 0, row, k);
      }
      for (unsigned row = 0; row < n; ++row) set(a_bytes + offset(b_source, row, k), b, 1, row, k);
    }
    for (unsigned i = 0; i < 64 * n; ++i)
      set(tile_bytes + 16 * threads + sum_at(i / n, i % n), d, 2, i / n, i % n);
    return words;
  }

  Words emulated(const Words& in) const {
    Words out(sum_registers() * threads);
    ptx::Emulator(ptx::load(module())).run("k", {.block = {threads}, .check = true}, {in, out});
    return out;
  }

  std::string description() const {
    const std::string text = instruction();
    return fmt::format("swizzle {}: {}{}", swizzle, text.substr(0, text.find('{')),
                       text.substr(text.find('}') + 1));
  }
};

class GroupProducts : public testing::TestWithParam<Types> {
 protected:
  /// Every layout, with the other choices taking turns.
  static std::vector<Form> forms() {
    constexpr std::array widths = {8U, 24U, 64U, 256U, 16U, 96U, 208U};
    const bool has_signs = GetParam().a.format != Format::none;
    std::vector<Form> all;
    for (const unsigned swizzle : {0U, 32U, 64U, 128U}) {
      for (const Source a : {Source::along_k, Source::across_k, Source::registers}) {
        for (const Source b : {Source::along_k, Source::across_k}) {
          if (GetParam().a.bytes != 2 && (a == Source::across_k || b == Source::across_k)) continue;
          const std::size_t i = all.size();
          all.push_back({GetParam(), widths.at(i % widths.size()), swizzle, a, b, i % 5 != 4,
                         has_signs && i % 5 == 1 ? -1 : 1, has_signs && i % 7 < 2 ? -1 : 1});
        }
      }
    }
    return all;
  }
};

TEST_P(GroupProducts, SumSmallNumbersExactly) {
  const auto value = [](const Type& type, unsigned matrix, unsigned row, unsigned column) {
    const unsigned mixed = (matrix * 7919 + row * 257 + column + 1) * 2654435761U;
    return static_cast<int>((mixed ^ mixed >> 15) * 40503 >> 20) % 7 -
           (type.name[0] == 'u' ? 0 : 3);
  };
  for (const Form& form : forms()) {
    Words expected(form.sum_registers() * threads);
    for (unsigned i = 0; i < 64 * form.n; ++i) {
      const unsigned row = i / form.n;
      const unsigned column = i % form.n;
      int sum = form.adds ? value(form.d, 2, row, column) : 0;
      for (unsigned k = 0; k < form.depth(); ++k)
        sum += form.a_sign * value(form.a, 0, row, k) * form.b_sign * value(form.b, 1, column, k);
      const std::uint64_t bits = form.d.bits_of(sum);
      std::memcpy(reinterpret_cast<char*>(expected.data()) + form.sum_at(row, column), &bits,
                  form.d.bytes);
    }
    const Words in =
        form.input([&](const Type& type, unsigned matrix, unsigned row, unsigned column) {
          return type.bits_of(value(type, matrix, row, column));
        });
    EXPECT_TRUE(form.emulated(in) == expected) << form.description();
  }
}

TEST_P(GroupProducts, MatchTheGpu) {
  if (hopper_gpu() == nullptr) GTEST_SKIP() << "there is no Hopper GPU";
  const Device& gpu = *hopper_gpu();
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  for (const Form& form : forms()) {
    const PtxKernel kernel = gpu.load_ptx(form.module()).kernel("k");
    // Whole numbers try the layout alone, and any bits try subnormals, infinities and NaNs.
    for (const std::string_view operands : {"whole", "normal", "any"}) {
      const Words in = form.input([&](const Type& type, unsigned, unsigned, unsigned) {
        if (operands == "any")
          return type.bytes == 4 && type.format == Format::none ? 0x7fff8000 + random() % 0x10000
                                                                : random();
        return type.bits_of(operands == "whole" ? std::round(2 * normal(random))
                                                : 4 * normal(random));
      });
      const Words own = form.emulated(in);
      const auto out = gpu.alloc<std::uint32_t>(own.size());
      gpu.launch(kernel, Grid{.blocks = {1}, .threads = {threads}}, gpu.upload(in), out);
      const Words real = out.read();
      unsigned wrong = 0;
      std::string samples;
      for (std::size_t i = 0; i < own.size(); ++i) {
        if (own[i] != real[i] && ++wrong <= 4)
          samples += fmt::format("d{} of thread {}: {:x}, but the GPU has {:x}\n", i / threads,
                                 i % threads, own[i], real[i]);
      }
      EXPECT_EQ(wrong, 0) << "of " << own.size() << ", " << operands << " operands, "
                          << form.description() << samples;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, GroupProducts,
                         testing::Values(Types{f32, f16, f16}, Types{f16, f16, f16},
                                         Types{f32, bf16, bf16}, Types{f32, tf32, tf32},
                                         Types{f32, e4m3, e4m3}, Types{f32, e5m2, e4m3},
                                         Types{f16, e4m3, e5m2}, Types{s32, s8, s8},
                                         Types{s32, u8, s8}, Types{s32, s8, u8, true}),
                         testing::PrintToStringParamName());

TEST(Warpgroups, OwnTheirRegistersAndTilesUntilTheWait) {
  const auto kernel = [](const std::string& before, const std::string& after,
                         unsigned count = threads) {
    return Snippet{
        "st.shared.u32 [mine], 0x3c003c00; mov.u32 r9, tile; shr.u32 r9, r9, 4; cvt.u64.u32 a0, r9;"
        "or.b64 a0, a0, 0x80000; mov.b32 r5, 0x40004000;" +
            before +
            "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {r1, r2, r3, r4}, {r5, r5, r5, r5}, "
            "a0, 0, 1, 1, 0;"
            "wgmma.commit_group.sync.aligned;" +
            after,
        count};
  };
  const std::string fence = "wgmma.fence.sync.aligned;";
  const std::string ready = "fence.proxy.async; bar.sync 0;" + fence;
  const std::string wait = "wgmma.wait_group.sync.aligned 0;";
  const std::string keep = "st.u32 [own], r6;";
  const std::string clear = "st.shared.u32 [mine], 0;";
  EXPECT_THAT(kernel(ready, "mov.b32 r6, r1;" + wait + keep + clear).run(),
              testing::Each(std::bit_cast<std::uint32_t>(32.0f)));
  kernel(ready, "mov.b32 r6, r1;" + keep).fault(Kind::race, {"this read", "that writes it"});
  kernel(ready, "wgmma.wait_group.sync.aligned 1; add.f32 r6, r1, r1;")
      .fault(Kind::race, {"register"});
  kernel(ready, "add.u32 r5, r5, 1;").fault(Kind::race, {"this write", "that reads it"});
  kernel(ready, "bar.sync 0;" + clear + wait).fault(Kind::race, {"after an asynchronous read"});
  kernel("bar.sync 0;" + fence, wait).fault(Kind::race, {"no fence.proxy.async"});
  kernel("fence.proxy.async; bar.sync 0;", wait).fault(Kind::illegal_operand, {"wgmma.fence"});
  kernel(ready, wait, 96).fault(Kind::illegal_operand, {"128 threads"});
}

TEST(Warpgroups, TradeRegisters) {
  const auto kernel = [](unsigned fewer, unsigned more,
                         const char* bounds = ".maxntid 384 .minnctapersm 1") {
    return Snippet{fmt::format("setp.lt.u32 p0, tid, 256; @!p0 setmaxnreg.dec.sync.aligned.u32 {};"
                               "@p0 setmaxnreg.inc.sync.aligned.u32 {}; st.u32 [own], 1;",
                               fewer, more),
                   384,
                   1,
                   "",
                   true,
                   384,
                   bounds};
  };
  EXPECT_THAT(kernel(40, 232).run(), testing::Each(1));
  EXPECT_THAT(kernel(48, 232, ".maxntid 384").run(), testing::Each(1));
  kernel(48, 232).fault(Kind::deadlock, {"setmaxnreg.inc"});
  kernel(176, 232).fault(Kind::illegal_operand, {"has 168 registers"});
  kernel(44, 232).fault(Kind::illegal_operand, {"multiple of 8"});
}

}  // namespace
}  // namespace tessel::test
