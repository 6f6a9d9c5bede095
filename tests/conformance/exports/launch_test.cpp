// Launches exports as another program would, knowing only their descriptions.
#include <gmock/gmock.h>

#include <bit>
#include <nlohmann/json.hpp>
#include <regex>

#include <tessel/ptx/emulator.hpp>
#include <tessel/ptx/syntax.hpp>

#include "stand_in/hip.hpp"
#include "stand_in/metal.hpp"
#include "support/compilers.hpp"
#include "support/fixture.hpp"

namespace tessel::test {
namespace {

using Bytes = std::span<std::byte>;
using Json = nlohmann::json;
using stand_in::Finding;

constexpr Placeholder any;
constexpr u32 threads = 64;
constexpr u32 kernel_number = 77;

template <class T>
Bytes bytes_of(std::vector<T>& values) {
  return std::as_writable_bytes(std::span(values));
}

/// Reverses each block's part of `in`, scales it, and adds the sum of each run of 32.
void reverse(Slice<float> out, Slice<const float> in, F32 scale) {
  Shared<float> tile(threads);
  tile[thread_id()] = in[global_id()];
  barrier();
  const F32 mirrored = tile[threads - 1 - thread_id()];
  out[global_id()] = mirrored * scale + warp_sum(mirrored, 32);
}

class Host {
 public:
  Host(const Target& target, u32 blocks)
      : exported(export_kernel(target, reverse, {.threads = {threads}}, any, any, any)),
        description(Json::parse(exported.description)),
        in(sequence<float>(std::size_t{blocks} * threads)),
        out(in.size()),
        blocks_(blocks) {}

  void launch() {
    std::vector<u32> words;
    for (const Json& word : description["words"]) words.push_back(value_of(word));
    std::vector<Bytes> buffers = {bytes_of(words)};
    for (const Json& buffer : description["buffers"]) {
      ASSERT_EQ(buffer["binding"], buffers.size());
      if (buffer.contains("of")) report.assign(buffer["bytes"].get<std::size_t>() / 4, 0);
      buffers.push_back(buffer.contains("of") ? bytes_of(report) : bytes_of(slice_of(buffer)));
    }
    const std::string entry = description["entry"];
    const u32 size = description["workgroup_size"];
    if (description["language"] == "msl") {
      stand_in::Dispatch dispatch{{blocks_, 1, 1}, {size, 1, 1}, {}, description["shared_bytes"]};
      for (u32 slot = 0; slot < buffers.size(); ++slot) dispatch.buffers[slot] = buffers[slot];
      stand_in::MetalShader(exported.code, entry).run(dispatch);
    } else if (description["language"] == "hip") {
      stand_in::HipKernel(exported.code, entry, description["subgroup_size"])
          .run({blocks_, 1, 1}, size, buffers[0], {buffers.begin() + 1, buffers.end()});
    } else {
      std::vector<ptx::Argument> arguments(buffers.begin(), buffers.end());
      arguments[0] = {ptx::Argument::Kind::bytes, words.data(), 4 * words.size()};
      ptx::Emulator(ptx::load(compile_cuda(exported.code)))
          .run(entry, {.grid = {blocks_}, .block = {size}, .check = true}, arguments);
    }
  }

  Exported exported;
  Json description;
  std::vector<float> in;
  std::vector<float> out;
  std::vector<u32> report;

 private:
  std::vector<float>& slice_of(const Json& entry) { return entry["argument"] == 0 ? out : in; }

  u32 value_of(const Json& word) {
    if (word["is"] == "size") return static_cast<u32>(slice_of(word).size());
    if (word["is"] == "value") return std::bit_cast<u32>(0.5F);
    if (word["is"] == "kernel") return kernel_number;
    EXPECT_THAT(word["is"], testing::AnyOf("first_block", "launch"));
    return word["is"] == "launch" ? 1 : 0;
  }

  u32 blocks_;
};

class Export : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "cuda" ? !has_nvcc() : !stand_in::has_compiler())
      GTEST_SKIP() << "there is no compiler";
  }

  static Target target() {
    if (GetParam().starts_with("hip")) return Target::hip(GetParam() == "hip32" ? 32 : 64);
    return GetParam() == "msl" ? Target::msl() : Target::cuda();
  }
};

TEST_P(Export, RunsFromItsDescription) {
  Host host(target(), 3);
  host.launch();
  const auto expected = tabulate<float>(host.in.size(), [](u32 i) {
    const u32 mirrored = i ^ (threads - 1);
    return 0.5 * mirrored + 32 * (mirrored & ~31U) + 496;
  });
  EXPECT_EQ(host.out, expected);
  EXPECT_EQ(host.report.at(0), 0U);
  EXPECT_EQ(host.description["shared_bytes"], 4 * threads);
}

TEST_P(Export, ReportsAFailedCheck) {
  Host host(target(), 3);
  host.out.resize(2 * threads + 63);
  host.launch();
  EXPECT_THAT(std::span(host.report).first(2), testing::ElementsAre(1, kernel_number));
  EXPECT_THAT(host.description["sites"][host.report[2]]["format"].get<std::string>(),
              testing::HasSubstr("out of bounds"));
  EXPECT_EQ(host.report[3], 63U) << "the thread";
  EXPECT_EQ(host.report[4], 2 * threads + 63) << "the index";
  EXPECT_EQ(host.report[12], 2U) << "the block";
}

INSTANTIATE_TEST_SUITE_P(, Export, testing::Values("msl", "hip32", "hip64", "cuda"),
                         [](const auto& language) { return language.param; });

TEST(ExportedMetal, APlantedFaultIsFound) {
  if (!stand_in::has_compiler()) GTEST_SKIP() << "there is no compiler";
  const struct {
    const char* right;
    const char* wrong;
    Finding::Kind kind;
  } faults[] = {
      {R"(threadgroup_barrier\(.*;)", "", Finding::Kind::race},
      {R"(threadgroup_barrier\()", "simdgroup_barrier(", Finding::Kind::race},
      {R"(threadgroup_barrier\(.*;)", "threadgroup_barrier(mem_flags::mem_device);",
       Finding::Kind::barrier_flags},
      {R"(threadgroup float\* shared0)", "device float* shared0", Finding::Kind::compile},
      {R"(\(threadgroup float\*\)\(scratch)", "(device float*)(scratch", Finding::Kind::compile},
      {R"(scratch \+ 0)", "scratch + 16", Finding::Kind::bounds},
      {R"(buffer\(3\))", "buffer(2)", Finding::Kind::binding}};
  for (const auto& [right, wrong, kind] : faults) {
    Host host(Target::msl(), 2);
    ASSERT_TRUE(std::regex_search(host.exported.code, std::regex(right))) << right;
    host.exported.code = std::regex_replace(host.exported.code, std::regex(right), wrong);
    EXPECT_THAT([&] { host.launch(); },
                testing::Throws<Finding>(testing::Field(&Finding::kind, kind)))
        << wrong;
  }
}

TEST(ExportedHip, CompilesOnlyForItsOwnWavefronts) {
  if (!has_hiprtc()) GTEST_SKIP() << "there is no hipRTC";
  for (const auto& [lanes, own, other] :
       {std::tuple(64U, "gfx942", "gfx1100"), std::tuple(32U, "gfx1100", "gfx942")}) {
    const std::string code = Host(Target::hip(lanes), 1).exported.code;
    EXPECT_THAT(compile_hip(code, own), testing::HasSubstr(own));
    const std::string architecture = other;
    EXPECT_THAT(
        [&] { compile_hip(code, architecture); },
        testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("exported for wavefronts")));
  }
}

}  // namespace
}  // namespace tessel::test
