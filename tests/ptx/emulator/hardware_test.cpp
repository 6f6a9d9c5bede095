// The emulator against an H100, on edge operands and random ones. With no GPU, its results must
// have the digests of those that the H100 gave.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <sstream>

#include <tessel/ptx/emulator.hpp>
#include <tessel/tessel.hpp>

#include "ptx/emulator/gpu.hpp"

namespace tessel::test {
namespace {

using u64 = std::uint64_t;
using Words = std::vector<u64>;

constexpr unsigned threads = 8192;
constexpr unsigned block = 128;

struct Family {
  std::string name;
  std::string digest;
  std::string pattern;

  bool is_estimate() const { return digest.starts_with('~'); }
};

void PrintTo(const Family& family, std::ostream* stream) { *stream << family.name; }

std::vector<Family> families() {
  std::istringstream file(
#include "ptx/emulator/instructions.inc"
  );
  std::vector<Family> all;
  for (Family family; std::getline(file >> family.name >> family.digest, family.pattern);) {
    for (std::string more; file.peek() == ' ' && std::getline(file >> std::ws, more);)
      family.pattern += family.pattern.ends_with('|') ? more : ' ' + more;
    all.push_back(family);
  }
  return all;
}

void expand(std::string text, char group, std::vector<std::string>& forms) {
  const std::size_t open = text.find('<');
  if (open == text.npos) {
    std::ranges::replace(text, '/', '|');
    return forms.push_back(text);
  }
  const std::size_t close = text.find('>');
  for (std::size_t first = open + 1; first <= close; first = text.find_first_of("|>", first) + 1) {
    const std::string choice = text.substr(first, text.find_first_of("|>", first) - first);
    std::string chosen = text.substr(0, open) + choice + text.substr(close + 1);
    for (std::size_t at = 0; (at = chosen.find({'$', group})) != chosen.npos;)
      chosen.replace(at, 2, choice);
    expand(chosen, static_cast<char>(group + 1), forms);
  }
}

/// With the other sign too. Those of 32 bits serve as pairs of 16 as well.
const Words& edges(unsigned bits) {
  static const Words of_16 = {0,      1,      2,      15,     16,     0x7f,   0x80,
                              0xff,   0x3ff,  0x400,  0x3800, 0x3bff, 0x3c00, 0x3c01,
                              0x3e00, 0x3f00, 0x3f7f, 0x3f80, 0x4100, 0x5f00, 0x7bff,
                              0x7c00, 0x7c01, 0x7e00, 0x7f7f, 0x7f80, 0x7f81, 0x7fff};
  static const Words of_32 = {
      0,          1,          3,          16,         31,         32,         33,
      64,         0xff,       0x18000,    0x7fffff,   0x800000,   0x33000000, 0x3c007c00,
      0x3f000000, 0x3f7fffff, 0x3f800000, 0x3f800001, 0x40200000, 0x43e80000, 0x477ff000,
      0x4f000000, 0x5f000000, 0x7f7fffff, 0x7f800000, 0x7f800123, 0x7fc04567, 0x7fffffff};
  static const Words of_64 = {0,
                              1,
                              3,
                              64,
                              0x80,
                              0x8000,
                              0x7fffffff,
                              0x80000000,
                              0xffffffff,
                              0x100000001,
                              0xfffffffffffff,
                              0x10000000000000,
                              0x20000000000001,
                              0x36a0000000000000,
                              0x380fffffffffffff,
                              0x3fe0000000000000,
                              0x3fefffffffffffff,
                              0x3ff0000000000000,
                              0x3ff0000000000001,
                              0x4004000000000000,
                              0x41dfffffffe00000,
                              0x43e0000000000000,
                              0x47effffff0000000,
                              0x7fefffffffffffff,
                              0x7ff0000000000000,
                              0x7ff0012300000045,
                              0x7ff8067800000009,
                              0x7fffffffffffffff};
  return bits == 16 ? of_16 : bits == 32 ? of_32 : of_64;
}

struct Register {
  std::string name;
  unsigned bits;
};

std::vector<Register> input_registers() {
  std::vector<Register> all = {{"d32", 32}};
  for (const unsigned bits : {16U, 32U, 64U}) {
    for (const char letter : {'a', 'b', 'c'}) all.push_back({letter + std::to_string(bits), bits});
  }
  for (unsigned i = 0; i < 12; ++i)
    all.push_back({fmt::format("{}{}", i < 8 ? 'x' : 'y', i % 8), i < 8 ? 32U : 64U});
  return all;
}

/// The first threads have every pair of edges in `a` and `b`.
u64 operand(const Register& input, unsigned thread, std::mt19937_64& random) {
  const u64 sign = u64{1} << (input.bits - 1);
  const u64 any = random() >> (64 - input.bits);

  if (input.name[0] == 'x') return (any & 0x8fff8fff) + 0x34003400;
  if (input.name[0] == 'y') return (any & 0x807fffffffffffff) + 0x3fc0000000000000;
  const u64 count = 2 * edges(input.bits).size();
  const bool is_paired = thread < count * count && input.name[0] <= 'b';
  const u64 choice =
      is_paired ? (input.name[0] == 'a' ? thread % count : thread / count) : random() % count;
  const u64 kind = is_paired ? 0 : random() % 8;
  if (kind == 0) return edges(input.bits)[choice / 2] | (choice % 2 * sign);
  if (kind == 1) return any % 70;
  if (kind == 2) return any >> random() % input.bits;
  // Floats near 1, whose sums cancel and round.
  const u64 spread = sign >> (input.bits == 64 ? 8 : input.bits == 32 ? 4 : 3);
  return kind < 6 ? (any & sign) + sign / 2 - spread / 2 + any % spread : any;
}

const Words& inputs() {
  static const Words words = [] {
    std::mt19937_64 random(1);
    Words all;
    for (const Register& input : input_registers()) {
      for (unsigned thread = 0; thread < threads; ++thread)
        all.push_back(operand(input, thread, random));
    }
    return all;
  }();
  return words;
}

/// Each form loads its operands anew, so that the assembler takes it alone.
std::string module_for(const std::vector<std::string>& forms) {
  std::string text = fmt::format(
      ".version 8.4\n.target sm_90\n.address_size 64\n"
      ".entry k(.param .u64 p0, .param .u64 p1, .param .u64 p2) {{\n"
      ".shared .align 16 .b8 tile[{}];\n"
      ".reg .b16 o16, h<2>; .reg .b32 o32, t<8>, scratch, flags; .reg .b64 o64, u<4>, in, out, "
      "cell;\n"
      ".reg .pred pa, pb, po, qo;\n"
      "ld.param.u64 in, [p0]; ld.param.u64 out, [p1]; ld.param.u64 cell, [p2];\n"
      "mov.u32 t0, %tid.x; mov.u32 scratch, tile; mad.lo.u32 scratch, t0, 16, scratch;\n"
      "mov.u32 t1, %ctaid.x; mad.lo.u32 t0, t1, {}, t0;\n"
      "mad.wide.u32 in, t0, 8, in; mad.wide.u32 out, t0, 8, out; mad.wide.u32 cell, t0, 16, cell;\n"
      "ld.global.b32 flags, [in]; and.b32 t0, flags, 1; setp.ne.u32 pa, t0, 0; setp.lt.u32 pb, "
      "flags, 99;\n",
      16 * block, block);
  const std::vector<Register> registers = input_registers();
  for (const Register& input : registers)
    text += fmt::format(".reg .b{} {};\n", input.bits, input.name);
  for (std::size_t i = 0; i < forms.size(); ++i) {
    for (std::size_t k = 0; k < registers.size(); ++k) {
      if (forms[i].find(registers[k].name + ',') == std::string::npos &&
          !forms[i].ends_with(registers[k].name) &&
          forms[i].find(registers[k].name + ';') == std::string::npos &&
          forms[i].find(registers[k].name + '}') == std::string::npos) {
        continue;
      }
      text += fmt::format("ld.volatile.global.b{} {}, [in+{}];\n", registers[k].bits,
                          registers[k].name, 8 * threads * k);
    }
    text += fmt::format(
        "mov.b16 o16, 0; mov.b32 o32, 0; mov.b64 o64, 0; mov.pred po, 0; mov.pred qo, 0;\n{};\n"
        "cvt.u64.u16 u0, o16; cvt.u64.u32 u1, o32; xor.b64 o64, o64, u0; xor.b64 o64, o64, u1;\n"
        "@po xor.b64 o64, o64, 1 << 48; @qo xor.b64 o64, o64, 1 << 49;\n"
        "st.global.b64 [out+{}], o64; bar.warp.sync -1;\n",
        forms[i], 8 * threads * i);
  }
  return text + "}\n";
}

class Instructions : public testing::TestWithParam<Family> {
 protected:
  Instructions() { expand(GetParam().pattern, '1', forms); }

  Words emulated() const {
    Words results(threads * forms.size());
    ptx::Emulator(ptx::load(module_for(forms)))
        .run("k", {.grid = {threads / block}, .block = {block}},
             {inputs(), results, Words(2 * threads)});
    return results;
  }

  /// Of `form`, if it is a family of estimates.
  static bool agree(const std::string& form, u64 a, u64 b) {
    if (a == b || !GetParam().is_estimate()) return a == b;
    const u64 allowed = std::stoull(GetParam().digest.substr(1));
    if (std::max(a, b) - std::min(a, b) <= allowed) return true;
    const auto value = [](u64 bits) {
      return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    };
    const bool is_absolute = form.find("lg2") != form.npos || form.find("min.") != form.npos;
    return is_absolute && std::abs(value(a) - value(b)) <= static_cast<float>(allowed) * 0x1p-23f;
  }

  static std::string operands_of(const std::string& form, std::size_t thread) {
    std::string text;
    const std::vector<Register> registers = input_registers();
    for (std::size_t k = 0; k < registers.size(); ++k) {
      if (form.find(registers[k].name) != form.npos)
        text += fmt::format(" {}={:x}", registers[k].name, inputs()[k * threads + thread]);
    }
    return text;
  }

  std::vector<std::string> forms;
};

std::string digest_of(const Words& results) {
  return fmt::format("{:08x}", XXH3_64bits(results.data(), 8 * results.size()) >> 32);
}

TEST_P(Instructions, GiveWhatAnH100Gave) {
  if (GetParam().is_estimate()) GTEST_SKIP() << "estimates are compared only with a GPU";
  EXPECT_EQ(digest_of(emulated()), GetParam().digest);
}

TEST_P(Instructions, MatchTheGpu) {
  if (hopper_gpu() == nullptr) GTEST_SKIP() << "there is no Hopper GPU";
  const Device& gpu = *hopper_gpu();
  const auto out = gpu.alloc<u64>(threads * forms.size());
  gpu.launch(gpu.load_ptx(module_for(forms)).kernel("k"),
             Grid{.blocks = {threads / block}, .threads = {block}}, gpu.upload(inputs()), out,
             gpu.alloc<u64>(2 * threads));
  const Words real = out.read();
  const Words own = emulated();
  for (std::size_t i = 0; i < forms.size(); ++i) {
    std::vector<std::string> lines;
    for (std::size_t at = i * threads; at < (i + 1) * threads; ++at) {
      if (!agree(forms[i], own[at], real[at]))
        lines.push_back(fmt::format("{}: {:x}, but the GPU has {:x}",
                                    operands_of(forms[i], at % threads), own[at], real[at]));
    }
    std::string samples;
    for (std::size_t k = 0; k < lines.size(); k += lines.size() / 12 + 1)
      samples += lines[k] + "\n";
    EXPECT_EQ(lines.size(), 0) << forms[i] << "\n" << samples;
  }
  RecordProperty("forms", static_cast<int>(forms.size()));
  if (!GetParam().is_estimate()) {
    EXPECT_EQ(digest_of(real), GetParam().digest) << "digest of " << GetParam().name;
  }
}

INSTANTIATE_TEST_SUITE_P(, Instructions, testing::ValuesIn(families()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace tessel::test
