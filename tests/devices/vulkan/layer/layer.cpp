// A Vulkan layer that makes the driver under it fail. It serves one instance and one device at a
// time, and passes each of them off as a discrete GPU.
#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>

#include <atomic>
#include <map>
#include <string_view>

#include "support/faults.hpp"

extern "C" {
[[gnu::visibility("default")]] tessel::test::Faults faults;
}

namespace {

PFN_vkGetInstanceProcAddr find_in_instance = nullptr;
PFN_vkGetDeviceProcAddr find_in_device = nullptr;
VkDevice device = nullptr;
// The loader gives these only while the instance is being made.
PFN_vkCreateDevice next_create_device = nullptr;
PFN_vkGetPhysicalDeviceProperties2 next_get_properties = nullptr;

std::atomic<const char*> failing_call = "";
std::atomic<VkResult> failure = VK_SUCCESS;
std::atomic<bool> is_lost = false;

#define NEXT_IN(instance, name) reinterpret_cast<PFN_##name>(find_in_instance(instance, #name))
#define NEXT(name) reinterpret_cast<PFN_##name>(find_in_device(device, #name))

/// What has been planted in this call, which happens once.
VkResult planted(const char* call) {
  if (faults.strike(call)) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  if (std::string_view(call) != failing_call.load()) return VK_SUCCESS;
  failing_call = "";
  if (failure == VK_ERROR_DEVICE_LOST) is_lost = true;
  return failure;
}

/// The same for a call that reports a loss from then on.
VkResult planted_or_lost(const char* call) {
  const VkResult result = planted(call);
  return is_lost ? VK_ERROR_DEVICE_LOST : result;
}

/// Takes this layer's link off the loader's chain.
template <class Link>
auto take_link(const void* chain, VkStructureType type) {
  auto* link = static_cast<Link*>(const_cast<void*>(chain));
  while (link->sType != type || link->function != VK_LAYER_LINK_INFO) {
    link = static_cast<Link*>(const_cast<void*>(link->pNext));
  }
  auto* own = link->u.pLayerInfo;
  link->u.pLayerInfo = own->pNext;
  return own;
}

VkResult create_instance(const VkInstanceCreateInfo* wanted, const VkAllocationCallbacks* memory,
                         VkInstance* made) {
  find_in_instance = take_link<VkLayerInstanceCreateInfo>(
                         wanted->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO)
                         ->pfnNextGetInstanceProcAddr;
  if (const VkResult result = planted("vkCreateInstance")) return result;
  if (const VkResult result = NEXT_IN(nullptr, vkCreateInstance)(wanted, memory, made))
    return result;
  next_create_device = NEXT_IN(*made, vkCreateDevice);
  next_get_properties = NEXT_IN(*made, vkGetPhysicalDeviceProperties2);
  return VK_SUCCESS;
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* wanted,
                       const VkAllocationCallbacks* memory, VkDevice* made) {
  find_in_device =
      take_link<VkLayerDeviceCreateInfo>(wanted->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO)
          ->pfnNextGetDeviceProcAddr;
  if (const VkResult result = planted("vkCreateDevice")) return result;
  const VkResult result = next_create_device(physical, wanted, memory, made);
  device = *made;
  is_lost = false;
  return result;
}

void get_properties(VkPhysicalDevice physical, VkPhysicalDeviceProperties2* all) {
  next_get_properties(physical, all);
  all->properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
}

/// It waits, so that nothing is still running on a device that is said to be lost.
VkResult submit(VkQueue queue, std::uint32_t count, const VkSubmitInfo* work, VkFence fence) {
  if (const VkResult result = planted_or_lost("vkQueueSubmit")) return result;
  if (const VkResult result = NEXT(vkQueueSubmit)(queue, count, work, fence)) return result;
  return NEXT(vkQueueWaitIdle)(queue);
}

template <class Function>
PFN_vkVoidFunction erased(Function function) {
  return reinterpret_cast<PFN_vkVoidFunction>(function);
}

#define MAY_FAIL(name, fault)                                         \
  {#name, erased<PFN_##name>([](auto... arguments) {                  \
     const VkResult result = fault(#name);                            \
     return result != VK_SUCCESS ? result : NEXT(name)(arguments...); \
   })}

#define COUNTED(make, destroy)                                                  \
  {#make, erased<PFN_##make>([](auto... arguments) {                            \
     VkResult result = planted(#make);                                          \
     if (result == VK_SUCCESS) result = NEXT(make)(arguments...);               \
     faults.live += result == VK_SUCCESS ? 1 : 0;                               \
     return result;                                                             \
   })},                                                                         \
  {                                                                             \
    #destroy, erased<PFN_##destroy>([](VkDevice on, auto handle, auto memory) { \
      faults.live -= handle != nullptr ? 1 : 0;                                 \
      NEXT(destroy)(on, handle, memory);                                        \
    })                                                                          \
  }
#define OBJECT(name) COUNTED(vkCreate##name, vkDestroy##name)

PFN_vkVoidFunction find_for_device(VkDevice on, const char* name);

PFN_vkVoidFunction find_own(std::string_view name) {
  static const std::map<std::string_view, PFN_vkVoidFunction> functions = {
      {"vkGetDeviceProcAddr", erased(find_for_device)},
      {"vkCreateInstance", erased(create_instance)},
      {"vkCreateDevice", erased(create_device)},
      {"vkGetPhysicalDeviceProperties2", erased(get_properties)},
      {"vkQueueSubmit", erased(submit)},
      MAY_FAIL(vkWaitSemaphores, planted_or_lost),
      MAY_FAIL(vkGetSemaphoreCounterValue, planted_or_lost),
      MAY_FAIL(vkDeviceWaitIdle, planted_or_lost),
      MAY_FAIL(vkAllocateCommandBuffers, planted),
      MAY_FAIL(vkBeginCommandBuffer, planted),
      MAY_FAIL(vkEndCommandBuffer, planted),
      MAY_FAIL(vkAllocateDescriptorSets, planted),
      MAY_FAIL(vkBindBufferMemory, planted),
      MAY_FAIL(vkMapMemory, planted),
      MAY_FAIL(vkGetQueryPoolResults, planted),
      COUNTED(vkAllocateMemory, vkFreeMemory),
      COUNTED(vkCreateComputePipelines, vkDestroyPipeline),
      OBJECT(Buffer),
      OBJECT(CommandPool),
      OBJECT(DescriptorPool),
      OBJECT(PipelineLayout),
      OBJECT(QueryPool),
      OBJECT(Semaphore),
      OBJECT(ShaderModule)};
  const auto found = functions.find(name);
  return found != functions.end() ? found->second : nullptr;
}

PFN_vkVoidFunction find_for_device(VkDevice on, const char* name) {
  const PFN_vkVoidFunction own = find_own(name);
  return own != nullptr ? own : find_in_device(on, name);
}

PFN_vkVoidFunction find_for_instance(VkInstance on, const char* name) {
  const PFN_vkVoidFunction own = find_own(name);
  return own != nullptr ? own : find_in_instance(on, name);
}

}  // namespace

extern "C" {

[[gnu::visibility("default")]] VkResult negotiate(VkNegotiateLayerInterface* layer) {
  layer->pfnGetInstanceProcAddr = find_for_instance;
  layer->pfnGetDeviceProcAddr = find_for_device;
  return VK_SUCCESS;
}

/// The next call of that name gives the result.
[[gnu::visibility("default")]] void plant_fault(const char* call, VkResult result) {
  failure = result;
  failing_call = call;
}

[[gnu::visibility("default")]] bool fault_is_pending() { return *failing_call.load() != 0; }
}
