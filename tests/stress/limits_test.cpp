// A kernel that is past a limit is refused by name, in a process with 1 GiB of addresses.
#include <sys/resource.h>

#include <list>

#include <tessel/tiles.hpp>

#include "support/fixture.hpp"
#include "support/new_process.hpp"

namespace tessel::test {
namespace {

struct Excess {
  const char* name;
  void (*kernel)(Slice<u32>);
  const char* cause;
};

void PrintTo(const Excess& excess, std::ostream* out) { *out << excess.name; }

void descend(const Slice<u32>& s) {
  If (s[0] != 0) descend(s);
}

/// Unlike `true`, it does not let the compiler assume that a loop ends.
volatile bool forever = true;

constexpr const char* too_long = "the trace has grown past";

// clang-format off
const Excess excesses[] = {
    {"Arithmetic", [](Slice<u32> s) { for (U32 x = s[0]; forever;) x = x * 3 + 1; }, too_long},
    {"Values", [](Slice<u32>) { for (u64 i = 0; forever; ++i) U64{i}; }, too_long},
    {"Stores", [](Slice<u32> s) { for (u32 i = 0; forever; ++i) s[i] = i; }, too_long},
    {"Elements", [](Slice<u32> s) { while (forever) s[0]; }, too_long},
    {"Positions", [](Slice<u32>) { while (forever) thread_id(); }, too_long},
    {"Slices", [](Slice<u32> s) { while (forever) s.as<u8>(); }, too_long},
    {"Subslices", [](Slice<u32> s) { while (forever) s = s.subslice(1); }, too_long},
    {"Branches", [](Slice<u32> s) { for (Bool c = s[0] != 0; forever;) If (c) Exit(); }, too_long},
    {"Loops", [](Slice<u32>) { while (forever) For (i, 0, 2) {} }, too_long},
    {"EmptyUnroll", [](Slice<u32>) { Unroll (i, u64{0}, ~u64{0}) {} }, too_long},
    {"Vectors", [](Slice<u32> s) { for (auto v = load<1024>(s, 0); forever;) v += v; }, too_long},
    {"Views", [](Slice<u32> s) { for (auto v = load<1024>(s, 0); forever;) strided<1024, 1>(v, 0); }, too_long},
    {"Shuffles", [](Slice<u32> s) { for (auto v = load<1024>(s, 0); forever;) strided<512, 2>(v, 0) = strided<512, 2>(v, 1); }, too_long},
    {"Matrices", [](Slice<u32>) { while (forever) Matrix<float, MatrixUse::sum>(256, 256); }, too_long},
    {"Arrays", [](Slice<u32>) { while (forever) Array<u32>(4); }, too_long},
    {"EmptySharedArrays", [](Slice<u32>) { while (forever) Shared<u32>(0); }, too_long},
    {"SharedArrays", [](Slice<u32>) { while (forever) Shared<u32>(1); }, "shared memory"},
    {"LiveArrays", [](Slice<u32>) { for (std::list<Array<u32>> all; forever;) all.emplace_back(1); }, "private memory"},
    {"SmallTables", [](Slice<u32>) { for (u32 i = 0; forever; ++i) Constant<u32>(std::array{i}); }, too_long},
    {"LargeTables", [](Slice<u32>) { for (u32 i = 0; forever; ++i) Constant<u32>(std::vector(1 << 20, i)); }, too_long},
    {"Prints", [](Slice<u32>) { for (u32 i = 0; forever; ++i) print(std::to_string(i)); }, too_long},
    {"Recursion", [](Slice<u32> s) { descend(s); }, "nests more than"},
    {"Jumps", [](Slice<u32> s) { Unroll (i, 0, 100'000) If (s[i] == 0) Break(); }, "nests what follows"},
};
// clang-format on

class Limits : public testing::TestWithParam<Excess> {};

TEST_P(Limits, IsRefusedWithinOneGibibyte) {
  with_device_in_new_process("cpu", [] {
    const rlimit cap{1 << 30, 1 << 30};
    ASSERT_EQ(setrlimit(RLIMIT_AS, &cap), 0);
    // Each thread takes addresses for its stack and its heap.
    setenv("TESSEL_CPU_THREADS", "2", 1);
    const Device device = Device::open("cpu");
    const Buffer<u32> values = device.upload<u32>({1});
    expect_error<TraceError>([&] { device.launch(GetParam().kernel, {.threads = {32}}, values); },
                             {"limits_test.cpp:", GetParam().cause});
    device.launch([](Slice<u32> s) { s[0] += 1; }, {}, values);
    expect_holds(values, {2});
  });
}

INSTANTIATE_TEST_SUITE_P(, Limits, testing::ValuesIn(excesses), testing::PrintToStringParamName());

}  // namespace
}  // namespace tessel::test
