// A physical device: what it offers, and how it is opened.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "devices/vulkan/matrix_units.hpp"
#include "targets/spirv/spirv.hpp"

namespace tessel::vulkan {

inline constexpr std::uint32_t max_push_constant_bytes = 256;
inline constexpr std::uint64_t buffer_alignment = 256;

/// Whether the settings ask for no optional feature, and no trust in a device's arithmetic.
bool is_capped();

using OwnedDevice = std::unique_ptr<VkDevice_T, void (*)(VkDevice)>;

/// It cannot move, since Vulkan's structures point to each other.
class Adapter {
 public:
  explicit Adapter(VkPhysicalDevice physical);
  Adapter(const Adapter&) = delete;
  Adapter& operator=(const Adapter&) = delete;

  const VkPhysicalDeviceProperties& properties() const { return properties_.properties; }
  /// The first thing that Tessel needs and that it lacks, or null.
  const char* missing() const;
  spirv::Abilities abilities() const;
  ir::Profile profile() const;
  /// Whether a pipeline has to ask for its subgroup size.
  bool controls_subgroups() const;
  /// The first type of memory among `allowed` that has these properties.
  std::optional<std::uint32_t> memory_type(VkMemoryPropertyFlags wanted,
                                           std::uint32_t allowed = ~0U) const;
  /// The size of the heap behind a type of memory.
  std::uint64_t heap_bytes(std::uint32_t type) const;
  OwnedDevice open() const;

  std::uint32_t queue_family = 0;
  std::uint32_t timestamp_bits = 0;

 private:
  void ask_about_extensions();
  unsigned subgroup_size() const;
  unsigned processor_count() const;

  VkPhysicalDevice physical_;
  std::vector<const char*> extensions_;
  VkPhysicalDeviceMemoryProperties memory_{};
  VkPhysicalDeviceProperties2 properties_{};
  VkPhysicalDeviceVulkan11Properties properties11_{};
  VkPhysicalDeviceVulkan12Properties properties12_{};
  VkPhysicalDeviceSubgroupSizeControlProperties subgroup_sizes_{};
  VkPhysicalDeviceMaintenance4Properties buffers_{{}, nullptr, VK_WHOLE_SIZE};
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV multiprocessors_{};
  VkPhysicalDeviceShaderCoreProperties2AMD compute_units_{};
  VkPhysicalDeviceFeatures2 features_{};
  VkPhysicalDeviceVulkan11Features features11_{};
  VkPhysicalDeviceVulkan12Features features12_{};
  VkPhysicalDeviceSubgroupSizeControlFeatures subgroup_control_{};
  VkPhysicalDeviceShaderIntegerDotProductFeatures dot_product_{};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT float_atomics_{};
  MatrixFeatures matrices_;
  BFloat16Features bfloat16_;
};

}  // namespace tessel::vulkan
