// Exported SPIR-V against Khronos's validator. The conformance suite checks what devices are given.
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "support/fixture.hpp"

namespace tessel::test {
namespace {

const Placeholder any;

void varied(Slice<const Half> in, Slice<double> out, Slice<u8> bytes, U32 divisor) {
  Shared<float> partial(warp_count());
  const Constant table(sequence<float>(1000));
  F32 sum = 0;
  For (i, thread_id(), in.size(), block_size()) {
    If (bytes[i / divisor] == 0) Break();
    sum += warp_inclusive_sum(erf(cast<float>(in[i]))) / table[i];
  }
  If (lane_id() == 0) partial[warp_id()] = sum;
  If (sum < 0) Exit();
  barrier();
  atomic_add(out[block_id()], partial[0]);
  print("{}", sum);
}

TEST(Spirv, TheValidatorAcceptsAnExportedKernel) {
  if (std::system("spirv-val --version > /dev/null 2>&1") != 0) GTEST_SKIP() << "no spirv-val";
  const std::string path = testing::TempDir() + "tessel-" + std::to_string(getpid()) + ".spv";
  for (const Math math : {Math::standard, Math::strict, Math::fast}) {
    std::ofstream(path) << emit(Target::spirv(), varied, one_block(10, 7).with(math), any, any, any,
                                any);
    EXPECT_EQ(std::system(("spirv-val --target-env vulkan1.2 '" + path + "'").c_str()), 0);
  }
  std::filesystem::remove(path);
}

TEST(Spirv, AnExportSaysWhatItsPushConstantsHold) {
  const auto [code, description] =
      export_kernel(Target::spirv(), varied, one_block(10, 7), any, any, any, any);
  EXPECT_EQ(code, emit(Target::spirv(), varied, one_block(10, 7), any, any, any, any));
  expect_mentions(description,
                  {"push_constants", "\"workgroup_size\": 96", "\"subgroup_size\": 32", "tables"});
  expect_error<ArgumentError>(
      [] { export_kernel(Target::ir(), varied, one_block(1), any, any, any, any); }, {"emit"});
}

}  // namespace
}  // namespace tessel::test
