// The host runs out of memory, at each of Tessel's own allocations in turn.
#include <malloc.h>

#include <cstdlib>
#include <new>

#include "stress/stress.hpp"
#include "stress/sweep.hpp"
#include "support/faulty_drivers.hpp"
#include "support/new_process.hpp"

// The linker puts these around the program's code.
extern "C" const char __executable_start, etext;

namespace {

constinit tessel::test::Faults faults;

/// The last byte of a block says whether this program's own code asked for it.
bool& is_own(void* memory) { return static_cast<bool*>(memory)[malloc_usable_size(memory) - 1]; }

void* allocate(std::size_t bytes, std::size_t alignment, const void* caller) {
  const bool counts = caller >= &__executable_start && caller < &etext;
  void* memory = nullptr;
  if ((counts && faults.strike("operator new")) ||
      posix_memalign(&memory, alignment, bytes + 1) != 0) {
    throw std::bad_alloc();
  }
  is_own(memory) = counts;
  if (counts) ++faults.live;
  return memory;
}

void release(void* memory) {
  if (memory != nullptr && is_own(memory)) --faults.live;
  std::free(memory);
}

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t bytes) {
  return allocate(bytes, alignof(std::max_align_t), __builtin_return_address(0));
}
[[gnu::noinline]] void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return allocate(bytes, std::max(static_cast<std::size_t>(alignment), sizeof(void*)),
                  __builtin_return_address(0));
}
void operator delete(void* memory) noexcept { release(memory); }
void operator delete(void* memory, std::size_t) noexcept { release(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { release(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { release(memory); }

namespace tessel::test {
namespace {

TEST_P(Stress, EachAllocationOfTheHostMayFail) {
  fail_each_call({faults, open, is_thorough() ? 1 : 211});
}

#ifdef TESSEL_FAULTY_DRIVER
TEST(CudaDriver, EachAllocationOfTheHostMayFail) {
  if (!std::filesystem::exists(TESSEL_FAULTY_DRIVER)) GTEST_SKIP() << "it needs the build folder";
  in_new_process([] {
    // The mock takes the driver's place once it is loaded.
    ASSERT_NE(found_in<Faults>(TESSEL_FAULTY_DRIVER, "faults"), nullptr);
    fail_each_call({.faults = faults,
                    .open = [] { return Device::open("cuda"); },
                    .stride = is_thorough() ? 1 : 211,
                    .runs_kernels = false});
  });
}
#endif

}  // namespace
}  // namespace tessel::test
