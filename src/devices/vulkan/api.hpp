// Vulkan's loader, opened at run time, and the one instance that all devices share.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <concepts>
#include <cstdint>
#include <string>
#include <vector>

// clang-format off
#define TESSEL_VULKAN_FUNCTIONS(X) \
  X(EnumeratePhysicalDevices) X(EnumerateDeviceExtensionProperties) \
  X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceFeatures2) \
  X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceQueueFamilyProperties) X(CreateDevice) \
  X(DestroyDevice) X(GetDeviceQueue) X(QueueSubmit) X(DeviceWaitIdle) X(CreateBuffer) \
  X(DestroyBuffer) X(GetBufferMemoryRequirements) X(GetBufferDeviceAddress) X(AllocateMemory) \
  X(FreeMemory) X(BindBufferMemory) X(MapMemory) X(CreateShaderModule) X(DestroyShaderModule) \
  X(CreatePipelineLayout) X(DestroyPipelineLayout) X(CreateComputePipelines) X(DestroyPipeline) \
  X(CreateSemaphore) X(DestroySemaphore) X(WaitSemaphores) X(CreateQueryPool) \
  X(DestroyQueryPool) X(GetQueryPoolResults) X(CreateCommandPool) X(DestroyCommandPool) \
  X(AllocateCommandBuffers) X(BeginCommandBuffer) X(EndCommandBuffer) X(CmdPipelineBarrier) \
  X(CmdBindPipeline) X(CmdPushConstants) X(CmdDispatch) X(CmdCopyBuffer) X(CmdFillBuffer) \
  X(CmdExecuteCommands) X(CmdResetQueryPool) X(CmdWriteTimestamp) X(CreatePipelineCache) X(DestroyPipelineCache) \
  X(GetPipelineCacheData)
// clang-format on

namespace tessel::vulkan {

struct Api {
  VkInstance instance = nullptr;
  /// For the functions of extensions.
  PFN_vkGetInstanceProcAddr find = nullptr;
#define TESSEL_MEMBER(name) PFN_vk##name name = nullptr;
  TESSEL_VULKAN_FUNCTIONS(TESSEL_MEMBER)
#undef TESSEL_MEMBER
};

/// Opens the loader on first use. Throws a DeviceError that says why, if it cannot.
Api& vk();

/// Throws if the result is an error. `what` is what the driver was asked for.
void require(VkResult result, const char* what);
bool is_out_of_memory(VkResult result);
/// Why a call failed.
std::string describe(VkResult result);

/// A structure with its type set, and all else zero.
template <class T>
  requires std::same_as<decltype(T::sType), VkStructureType>
T blank(VkStructureType type) {
  T structure{};
  structure.sType = type;
  return structure;
}

/// The items of a function that first gives their number.
template <std::semiregular T, std::invocable<std::uint32_t*, T*> List>
std::vector<T> listed(const List& list) {
  std::uint32_t count = 0;
  list(&count, static_cast<T*>(nullptr));
  std::vector<T> items(count);
  list(&count, items.data());
  items.resize(count);
  return items;
}

/// Owns something that a device has made.
template <std::regular Handle>
class Owned {
 public:
  using Destroy = void (*)(VkDevice, Handle, const VkAllocationCallbacks*);

  Owned(VkDevice device, Destroy destroy) : device_(device), destroy_(destroy) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { destroy_(device_, handle_, nullptr); }

  const Handle& get() const { return handle_; }

  /// The arguments are those between the device and the allocator. What a call that fails leaves in
  /// its result is undefined, and so is not kept.
  template <std::regular Create, std::semiregular... Arguments>
  VkResult make(Create create, Arguments... arguments) {
    Handle made{};
    const VkResult result = create(device_, arguments..., nullptr, &made);
    if (result == VK_SUCCESS) handle_ = made;
    return result;
  }

 private:
  VkDevice device_;
  Destroy destroy_;
  Handle handle_{};
};

}  // namespace tessel::vulkan
