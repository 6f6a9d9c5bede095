// The instructions that kernels become.
#include <gmock/gmock.h>

#include <tessel/tessel.hpp>

namespace tessel::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr Placeholder any;
constexpr Grid unchecked{.threads = {256}, .bounds = Bounds::unchecked};

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != text.npos; at = text.find(part, at + 1)) ++count;
  return count;
}

/// For a kernel that takes an input and an output.
template <class Kernel>
std::string ptx_of(Kernel kernel, const Grid& grid = unchecked, unsigned capability = 90) {
  return emit(Target::ptx(capability), kernel, grid, any, any);
}

template <class T>
void copy_sixteen_bytes(Slice<const T> in, Slice<T> out) {
  constexpr unsigned count = 16 / sizeof(T);
  Unroll (k, 0U, count) out[global_id() * count + k] = in[global_id() * count + k];
}

void sum_warps(Slice<const int> in, Slice<int> out) {
  out[global_id()] = warp_sum(in[global_id()]);
}

TEST(Ptx, NamesTheOldestVersionThatKnowsTheTarget) {
  const auto header = [](unsigned sm) { return ptx_of(sum_warps, unchecked, sm); };
  EXPECT_THAT(header(75), StartsWith(".version 6.3\n.target sm_75\n"));
  EXPECT_THAT(header(80), StartsWith(".version 7.0\n.target sm_80\n"));
  EXPECT_THAT(header(90), StartsWith(".version 7.8\n.target sm_90\n"));
  EXPECT_THAT(header(990), HasSubstr(".target sm_120\n"));
  EXPECT_THAT([&] { header(70); }, testing::ThrowsMessage<ArgumentError>(HasSubstr("75")));
}

TEST(Ptx, StatesTheBlock) {
  EXPECT_THAT(ptx_of(sum_warps, {.threads = {32, 16, 2}}), HasSubstr(".reqntid 32, 16, 2\n"));
}

TEST(Ptx, MovesSixteenBytesAtOnce) {
  for (const std::string& code :
       {ptx_of(copy_sixteen_bytes<float>), ptx_of(copy_sixteen_bytes<Half>),
        ptx_of(copy_sixteen_bytes<std::uint8_t>)}) {
    EXPECT_EQ(occurrences(code, "ld.global"), 1U) << code;
    EXPECT_EQ(occurrences(code, "st.global"), 1U) << code;
    EXPECT_THAT(code, HasSubstr("ld.global.nc.v4"));
    EXPECT_THAT(code, HasSubstr("st.global.v4"));
  }
}

TEST(Ptx, ReadsCoherentlyWhatItWrites) {
  const auto kernel = [](Slice<const int>, Slice<int> out) { out[global_id()] += 1; };
  EXPECT_THAT(ptx_of(kernel), HasSubstr("ld.global.b32"));
}

TEST(Ptx, NeighboursShareAnAddress) {
  const std::string code = ptx_of([](Slice<const float> in, Slice<float> out) {
    U32 i = global_id();
    out[i] = in[i - 1] + in[i] + in[i + 1];
  });
  EXPECT_EQ(occurrences(code, "mul.wide"), 2U) << code;
  EXPECT_THAT(code, HasSubstr("+-4]"));
}

TEST(Ptx, AnArrayIsInMemoryOnlyIfItsIndexVaries) {
  const auto kernel = [](Slice<const int> in, Slice<int> out, bool varies) {
    Array<int> values(8);
    For (i, 0, 8) values[i] = in[i];
    out[0] = varies ? values[in[8]] : values[3];
  };
  EXPECT_THAT(emit(Target::ptx(), kernel, unchecked, any, any, false), Not(HasSubstr(".local")));
  EXPECT_THAT(emit(Target::ptx(), kernel, unchecked, any, any, true), HasSubstr("ld.local"));
}

TEST(Ptx, LeavesNoRoundingToTheAssembler) {
  const auto kernel = [](Slice<const float> in, Slice<float> out) {
    out[0] = sqrt(in[0] * in[1] + in[2]) / in[3];
  };
  const std::string strict = ptx_of(kernel, unchecked.with(Math::strict));
  for (const char* name : {"mul.rn.f32", "add.rn.f32", "sqrt.rn.f32", "div.rn.f32"}) {
    EXPECT_THAT(strict, HasSubstr(name));
  }
  EXPECT_THAT(strict, Not(ContainsRegex("fma|ftz|approx")));
  EXPECT_THAT(ptx_of(kernel), HasSubstr("fma.rn.f32"));
  EXPECT_THAT(ptx_of(kernel, unchecked.with(Math::fast)), HasSubstr("div.approx"));
}

TEST(Ptx, ARootOfSquaresPlusAConstantHasNoPathForSubnormals) {
  const auto kernel = [](Slice<const float> in, Slice<float> out, bool softened) {
    out[0] = rsqrt((softened ? 0.01f : 0.0f) + in[0] * in[0] + in[1] * in[1]);
  };
  EXPECT_THAT(emit(Target::ptx(), kernel, unchecked, any, any, true), Not(HasSubstr("setp")));
  EXPECT_THAT(emit(Target::ptx(), kernel, unchecked, any, any, false), HasSubstr("setp"));
}

TEST(Ptx, ACountedLoopHasOneBranchAtItsEnd) {
  const std::string code = ptx_of([](Slice<const int> in, Slice<int> out) {
    For (i, 0, in[0]) {
      out[thread_id()] += i;
      barrier();
    }
  });
  EXPECT_THAT(code, HasSubstr("@!%q bra $loop"));
  EXPECT_THAT(code, Not(HasSubstr("  bra ")));
}

TEST(Ptx, AFullWarpHasAConstantMask) {
  EXPECT_THAT(ptx_of(sum_warps), ContainsRegex("redux.sync.add.u32 [^;]*, 0xFFFFFFFF;"));
  const std::string old = ptx_of(sum_warps, unchecked, 75);
  EXPECT_EQ(occurrences(old, "shfl.sync.bfly"), 5U);
  EXPECT_EQ(occurrences(old, "0xFFFFFFFF;"), 5U);
  const std::string one_warp = ptx_of([](Slice<const int> in, Slice<int> out) {
    If (warp_id() == 0) sum_warps(in, out);
  });
  EXPECT_THAT(old + one_warp, Not(HasSubstr("vote")));
}

TEST(Ptx, AnyOtherMaskIsComputed) {
  const auto branches = [](Slice<const int> in, Slice<int> out) {
    If (in[thread_id()] > 0) sum_warps(in, out);
  };
  const auto exits = [](Slice<const int> in, Slice<int> out) {
    If (in[thread_id()] > 0) Exit();
    sum_warps(in, out);
  };
  const Grid partial{.threads = {40}, .bounds = Bounds::unchecked};
  for (const std::string& code : {ptx_of(branches), ptx_of(exits), ptx_of(sum_warps, partial)}) {
    EXPECT_THAT(code, ContainsRegex("redux.sync.add.u32 [^;]*, %r[0-9]+, %r[0-9]+;"));
    EXPECT_THAT(code, Not(HasSubstr("activemask")));
  }
}

TEST(Ptx, AnUnreadAtomicIsAReduction) {
  const auto kernel = [](Slice<const int> in, Slice<int> out) {
    atomic_add(out[0], in[0]);
    out[1] = atomic_max(out[2], 1, MemoryOrder::seq_cst, Scope::system);
  };
  EXPECT_THAT(ptx_of(kernel), HasSubstr("red.relaxed.gpu.global.add.u32"));
  EXPECT_THAT(ptx_of(kernel), HasSubstr("fence.sc.sys;\n  atom.acq_rel.sys.global.max.s32"));
}

TEST(Ptx, ChecksShareOneReportAfterTheKernel) {
  const std::string code = ptx_of(
      [](Slice<const int> in, Slice<int> out) { out[in[0]] = in[in[1]]; }, {.threads = {256}});
  EXPECT_GE(occurrences(code, "bra $failed"), 2U);
  EXPECT_EQ(occurrences(code, "atom."), 1U);
  EXPECT_LT(code.find("  ret;"), code.find("\n$failed"));
}

TEST(Ptx, LargeSharedMemoryIsDynamic) {
  const auto kernel = [](Slice<int> out, unsigned bytes) {
    Shared<int> values(bytes / 4);
    out[0] = values[thread_id()];
  };
  const auto with = [&](unsigned n) { return emit(Target::ptx(90), kernel, unchecked, any, n); };
  EXPECT_THAT(with(49152), HasSubstr("\n.shared .align 16 .b8 shared_arrays[49152];"));
  EXPECT_THAT(with(49156), HasSubstr(".extern .shared"));
}

TEST(Ptx, TooManyArgumentsAreRefused) {
  const auto kernel = [](Slice<int> out, const std::vector<I32>& values) {
    out[0] = values.back();
  };
  const auto with = [&](std::size_t count) {
    return emit(Target::ptx(), kernel, unchecked, any, std::vector<int>(count));
  };
  EXPECT_THAT(with(600), StartsWith(".version 8.1\n"));
  EXPECT_THAT([&] { with(5000); }, testing::ThrowsMessage<ArgumentError>(HasSubstr("32,760")));
}

TEST(Ptx, StartsTheLoadsOfSeveralIterationsBeforeTheirChecks) {
  const auto kernel = [](Slice<const unsigned> in, Slice<unsigned> out) {
    U32 sum = 0;
    For (i, 0U, out.size()) sum += in[in[3 * i]];
    out[0] = sum;
  };
  const std::string code = ptx_of(kernel, {.threads = {256}});
  const std::size_t first = code.find("ld.global");
  EXPECT_EQ(occurrences(code.substr(first, code.find("bra $failed", first) - first), "ld.global"),
            16U)
      << code;
}

TEST(Ptx, ARaggedLoopStartsEightGathersAtOnce) {
  const auto kernel = [](Slice<const unsigned> in, Slice<unsigned> out) {
    U32 sum = 0;
    For (i, thread_id(), out.size(), 32) sum += in[in[i]];
    out[0] = sum;
  };
  // What is left over takes no other code.
  EXPECT_EQ(occurrences(ptx_of(kernel), "ld.global"), 16U);
  // Only the plain loop that reports a failure is added.
  const std::string checked = ptx_of(kernel, {.threads = {256}});
  EXPECT_EQ(occurrences(checked, "ld.global"), 18U);
  EXPECT_EQ(occurrences(checked, "bra $failed"), 3U) << "two in that loop, and one for the store";
}

}  // namespace
}  // namespace tessel::test
