// A program that runs exported SPIR-V knowing only docs/export.md. From Tessel it takes the table
// of the loader's functions and the splitting of grids, and nothing of its Vulkan device.
#pragma once

#include <array>
#include <map>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <vector>

#include "devices/vulkan/api.hpp"

namespace tessel::test {

class PlainVulkan {
 public:
  struct Memory {
    std::uint64_t address;
    std::span<std::uint32_t> words;
  };
  /// By what a word `is`, its number for each dimension.
  using Argument = std::map<std::string, std::vector<std::uint64_t>>;
  using Extents = std::array<std::uint32_t, 3>;

  /// Opens the first device, with all its features. Throws a DeviceError if there is none.
  PlainVulkan();
  ~PlainVulkan();
  PlainVulkan(const PlainVulkan&) = delete;
  PlainVulkan& operator=(const PlainVulkan&) = delete;

  bool has_subgroups_of(unsigned size) const;
  /// The host can reach it.
  Memory upload(const std::vector<std::uint32_t>& words);
  /// Runs one block a dispatch along y and z, and three along x. Gives the report.
  std::span<std::uint32_t> launch(const std::string& code, const nlohmann::json& description,
                                  const Extents& extents, const std::vector<Argument>& arguments);

 private:
  void compile(const std::string& code, const nlohmann::json& description,
               vulkan::Owned<VkPipeline>& pipeline);
  void dispatch(VkPipeline pipeline, std::span<const std::uint32_t> pushed, const Extents& blocks);

  VkPhysicalDevice physical_ = nullptr;
  VkPhysicalDeviceSubgroupSizeControlProperties subgroups_{};
  std::uint32_t family_ = 0;
  VkDevice device_ = nullptr;
  VkCommandPool pool_ = nullptr;
  VkPipelineLayout layout_ = nullptr;
  std::vector<std::pair<VkBuffer, VkDeviceMemory>> buffers_;
};

}  // namespace tessel::test
