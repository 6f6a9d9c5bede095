// Each call in which a Vulkan driver allocates, compiles, submits or waits runs out of memory in
// turn, under both graphics devices.
#include "stress/sweep.hpp"
#include "support/faulty_drivers.hpp"
#include "support/new_process.hpp"

namespace tessel::test {
namespace {

void sweep_over(const char* kind, bool counts_leaks, bool (*may_lose)(std::string_view)) {
  with_device_in_new_process(kind, [&] {
    use_layer(TESSEL_FAULTY_LAYER);
    fail_each_call({.faults = *found_in<Faults>(TESSEL_FAULTY_LAYER, "faults"),
                    .open = [&] { return Device::open(kind); },
                    .counts_leaks = counts_leaks,
                    .may_lose = may_lose});
  });
}

TEST(VulkanDriver, EachCallMayFail) {
  // The commands that were in the buffer are gone.
  sweep_over("vulkan", true, [](std::string_view call) { return call == "vkEndCommandBuffer"; });
}

TEST(VulkanDriver, EachCallMayFailUnderWebGpu) {
  // wgpu decides which failures its device survives, and what it frees after them.
  sweep_over("webgpu", false, [](std::string_view) { return true; });
}

}  // namespace
}  // namespace tessel::test
