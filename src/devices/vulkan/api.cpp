#include "devices/vulkan/api.hpp"

#include <dlfcn.h>

#include "support/failure.hpp"

namespace tessel::vulkan {
namespace {

/// Neither the loader nor the instance is ever released: drivers have threads of their own.
Api load() {
  void* library = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    fail<DeviceError>({}, "no Vulkan loader was found ({}); install libvulkan1", dlerror());
  }
  const auto find =
      reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(library, "vkGetInstanceProcAddr"));
  auto application = blank<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
  application.pEngineName = "Tessel";
  application.apiVersion = VK_API_VERSION_1_2;
  auto wanted = blank<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
  wanted.pApplicationInfo = &application;
  Api api{.find = find};
  const VkResult result = reinterpret_cast<PFN_vkCreateInstance>(find(nullptr, "vkCreateInstance"))(
      &wanted, nullptr, &api.instance);
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER) {
    fail<DeviceError>({}, "no Vulkan driver was found; install your GPU's, or mesa-vulkan-drivers");
  }
  require(result, "an instance");
  const auto function = [&](const char* name) {
    const PFN_vkVoidFunction found = find(api.instance, name);
    if (found == nullptr) fail<DeviceError>({}, "the Vulkan loader has no {}; update it", name);
    return found;
  };
#define TESSEL_FIND(name) api.name = reinterpret_cast<PFN_vk##name>(function("vk" #name));
  TESSEL_VULKAN_FUNCTIONS(TESSEL_FIND)
#undef TESSEL_FIND
  return api;
}

}  // namespace

Api& vk() {
  static Api loaded = load();
  return loaded;
}

std::string describe(VkResult result) {
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY: return "the host is out of memory";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: return "the device is out of memory";
    case VK_ERROR_TOO_MANY_OBJECTS: return "it has made too many already";
    case VK_ERROR_INITIALIZATION_FAILED: return "it failed to initialise";
    case VK_ERROR_LAYER_NOT_PRESENT: return "a layer is missing";
    case VK_ERROR_FEATURE_NOT_PRESENT: return "a feature is missing";
    case VK_ERROR_UNKNOWN: return "it gives no reason";
    case VK_ERROR_INVALID_SHADER_NV: return "its compiler rejects the shader";
    default: return fmt::format("VkResult {}", static_cast<int>(result));
  }
}

bool is_out_of_memory(VkResult result) {
  return result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY ||
         result == VK_ERROR_TOO_MANY_OBJECTS || result == VK_ERROR_MEMORY_MAP_FAILED;
}

void require(VkResult result, const char* what) {
  // A list that has grown since it was counted is sound as far as it goes.
  if (result == VK_SUCCESS || result == VK_INCOMPLETE) return;
  if (result == VK_ERROR_DEVICE_LOST) {
    fail<DeviceLost>(
        {},
        "the Vulkan device is lost, and its buffers with it: a kernel faulted, or ran "
        "for longer than the driver allows; run with bounds checks, or shorter launches");
  }
  const std::string text = fmt::format("the Vulkan driver refused {}: {}", what, describe(result));
  if (is_out_of_memory(result)) throw OutOfMemory(text);
  throw DeviceError(text);
}

}  // namespace tessel::vulkan
