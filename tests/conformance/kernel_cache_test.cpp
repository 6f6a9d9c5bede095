// Kernels that outlive an open device.
#include "support/cache_folder.hpp"
#include "support/fixture.hpp"

namespace tessel::test {
namespace {

constexpr u32 size = 64;

/// It has what an image must carry: a table, shared memory, a divisor, a warp operation, a check.
void look_up(Slice<u32> out, U32 divisor, unsigned factor) {
  const Constant<u32> table(tabulate<u32>(2048, [&](u32 i) { return factor * i; }));
  Shared<u32> turned(size);
  turned[thread_id()] = table[thread_id() / divisor];
  barrier();
  mark_next_line();
  out[thread_id()] = turned[size - 1 - thread_id()] + warp_max(divisor);
}

TEST_P(Conformance, AKernelIsCompiledOnceForAllWhoOpenTheDevice) {
  const CacheFolder cache;
  for (const bool is_warm : {false, true}) {
    const storage::Lookups before = storage::kernel_lookups();
    const Device opened = Device::open(GetParam());
    const auto out = opened.alloc<u32>(size);
    // The two differ only in what their tables hold.
    for (const unsigned factor : {5U, 7U}) {
      opened.launch(look_up, one_block(size), out, 3, factor);
      expect_each(out, [&](u32 i) { return factor * ((size - 1 - i) / 3) + 3; });
    }
    opened.launch(look_up, one_block(size), out.view(0, 9), 3, 5U);
    expect_error<KernelError>([&] { opened.sync(); }, {marked_line});
    storage::flush_kernels();
    const storage::Lookups after = storage::kernel_lookups();
    if (!has_or_skip(!opened.description().starts_with("exported"), "stored kernels")) return;
    EXPECT_EQ(after.missed == before.missed, is_warm);
    if (is_warm) {
      EXPECT_GE(after.found - before.found, 2U);
    }
  }
}

}  // namespace
}  // namespace tessel::test
