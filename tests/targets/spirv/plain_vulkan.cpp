#include "targets/spirv/plain_vulkan.hpp"

#include <algorithm>

#include <tessel/support/error.hpp>

#include "runtime/dispatch.hpp"

namespace tessel::test {
namespace {

using namespace vulkan;
using Json = nlohmann::json;

/// The least that Vulkan promises.
constexpr std::uint32_t push_constant_bytes = 128;
constexpr PlainVulkan::Extents dispatch_limit = {3, 1, 1};

}  // namespace

PlainVulkan::PlainVulkan() {
  const auto all = listed<VkPhysicalDevice>(
      [](auto... list) { vk().EnumeratePhysicalDevices(vk().instance, list...); });
  if (all.empty()) throw DeviceError("Vulkan has no device");
  physical_ = all[0];
  subgroups_.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES;
  VkPhysicalDeviceProperties2 properties{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroups_, {}};
  vk().GetPhysicalDeviceProperties2(physical_, &properties);

  auto sizes = blank<VkPhysicalDeviceSubgroupSizeControlFeatures>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES);
  auto newer = blank<VkPhysicalDeviceVulkan12Features>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  auto older = blank<VkPhysicalDeviceVulkan11Features>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES);
  newer.pNext = has_subgroups_of(32) ? &sizes : nullptr;
  older.pNext = &newer;
  VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &older, {}};
  vk().GetPhysicalDeviceFeatures2(physical_, &features);

  const auto families = listed<VkQueueFamilyProperties>(
      [&](auto... list) { vk().GetPhysicalDeviceQueueFamilyProperties(physical_, list...); });
  while ((families.at(family_).queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) ++family_;
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{
      VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family_, 1, &priority};
  const char* extension = VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME;
  auto wanted = blank<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
  wanted.pNext = &features;
  wanted.queueCreateInfoCount = 1;
  wanted.pQueueCreateInfos = &queue;
  wanted.enabledExtensionCount = has_subgroups_of(32) ? 1 : 0;
  wanted.ppEnabledExtensionNames = &extension;
  require(vk().CreateDevice(physical_, &wanted, nullptr, &device_), "a device");

  const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0,
                                     family_};
  require(vk().CreateCommandPool(device_, &pool, nullptr, &pool_), "a pool");
  const VkPushConstantRange pushed{VK_SHADER_STAGE_COMPUTE_BIT, 0, push_constant_bytes};
  const VkPipelineLayoutCreateInfo layout{
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 0, nullptr, 1, &pushed};
  require(vk().CreatePipelineLayout(device_, &layout, nullptr, &layout_), "a layout");
}

PlainVulkan::~PlainVulkan() {
  for (const auto& [buffer, memory] : buffers_) {
    vk().DestroyBuffer(device_, buffer, nullptr);
    vk().FreeMemory(device_, memory, nullptr);
  }
  vk().DestroyPipelineLayout(device_, layout_, nullptr);
  vk().DestroyCommandPool(device_, pool_, nullptr);
  vk().DestroyDevice(device_, nullptr);
}

bool PlainVulkan::has_subgroups_of(unsigned size) const {
  return subgroups_.minSubgroupSize <= size && size <= subgroups_.maxSubgroupSize;
}

PlainVulkan::Memory PlainVulkan::upload(const std::vector<std::uint32_t>& words) {
  auto& [buffer, memory] = buffers_.emplace_back();
  auto wanted = blank<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
  wanted.size = 4 * words.size();
  wanted.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  require(vk().CreateBuffer(device_, &wanted, nullptr, &buffer), "a buffer");
  VkMemoryRequirements needs{};
  vk().GetBufferMemoryRequirements(device_, buffer, &needs);
  VkPhysicalDeviceMemoryProperties offered{};
  vk().GetPhysicalDeviceMemoryProperties(physical_, &offered);
  std::uint32_t type = 0;
  while ((needs.memoryTypeBits >> type & 1) == 0 ||
         (offered.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) == 0) {
    ++type;
  }
  const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                        VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT, 0};
  const VkMemoryAllocateInfo room{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size, type};
  require(vk().AllocateMemory(device_, &room, nullptr, &memory), "memory");
  require(vk().BindBufferMemory(device_, buffer, memory, 0), "a binding");
  void* host = nullptr;
  require(vk().MapMemory(device_, memory, 0, VK_WHOLE_SIZE, 0, &host), "a mapping");
  const std::span mapped(static_cast<std::uint32_t*>(host), words.size());
  std::ranges::copy(words, mapped.begin());
  const VkBufferDeviceAddressInfo which{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr,
                                        buffer};
  return {vk().GetBufferDeviceAddress(device_, &which), mapped};
}

void PlainVulkan::compile(const std::string& code, const Json& description,
                          Owned<VkPipeline>& pipeline) {
  const VkShaderModuleCreateInfo source{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                        code.size(),
                                        reinterpret_cast<const std::uint32_t*>(code.data())};
  Owned<VkShaderModule> module(device_, vk().DestroyShaderModule);
  require(module.make(vk().CreateShaderModule, &source), "a shader");
  const std::string entry = description.at("entry");
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo size{
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr,
      description.value("subgroup_size", 0U)};
  auto wanted = blank<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
  wanted.stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  nullptr,
                  0,
                  VK_SHADER_STAGE_COMPUTE_BIT,
                  module.get(),
                  entry.c_str(),
                  nullptr};
  if (description.contains("subgroup_size")) {
    wanted.stage.pNext = &size;
    wanted.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }
  wanted.layout = layout_;
  require(pipeline.make(vk().CreateComputePipelines, nullptr, 1U, &wanted), "a shader");
}

void PlainVulkan::dispatch(VkPipeline pipeline, std::span<const std::uint32_t> pushed,
                           const Extents& blocks) {
  const VkCommandBufferAllocateInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                        pool_, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  VkCommandBuffer commands = nullptr;
  require(vk().AllocateCommandBuffers(device_, &one, &commands), "commands");
  const auto begin = blank<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
  require(vk().BeginCommandBuffer(commands, &begin), "commands");
  vk().CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vk().CmdPushConstants(commands, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                        static_cast<std::uint32_t>(pushed.size_bytes()), pushed.data());
  vk().CmdDispatch(commands, blocks[0], blocks[1], blocks[2]);
  const VkMemoryBarrier written{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                VK_ACCESS_SHADER_WRITE_BIT,
                                VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  vk().CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                          VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                          &written, 0, nullptr, 0, nullptr);
  require(vk().EndCommandBuffer(commands), "commands");
  auto work = blank<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
  work.commandBufferCount = 1;
  work.pCommandBuffers = &commands;
  VkQueue queue = nullptr;
  vk().GetDeviceQueue(device_, family_, 0, &queue);
  require(vk().QueueSubmit(queue, 1, &work, nullptr), "commands");
  require(vk().DeviceWaitIdle(device_), "a wait");
}

std::span<std::uint32_t> PlainVulkan::launch(const std::string& code, const Json& description,
                                             const Extents& extents,
                                             const std::vector<Argument>& arguments) {
  std::map<std::string, Memory> own;
  for (const Json& buffer : description.at("buffers")) {
    if (!buffer.contains("of")) continue;
    own[buffer["of"]] =
        upload(buffer.value("contents", std::vector<std::uint32_t>(buffer.value("bytes", 0U) / 4)));
  }
  Extents blocks = extents;
  for (std::size_t axis = 0; axis < 3 && description.at("covers") == true; ++axis) {
    blocks[axis] = (extents[axis] - 1) / description.at("block")[axis].get<std::uint32_t>() + 1;
  }
  const auto number_for = [&](const Json& word, const Extents& first) -> std::uint64_t {
    const std::string is = word.at("is");
    if (word.contains("argument")) {
      return arguments.at(word["argument"]).at(is).at(word.value("dimension", 0U));
    }
    if (word.contains("of")) return own.at(word["of"]).address;
    const std::map<std::string, Extents> others = {{"cover", extents},
                                                   {"block_count", blocks},
                                                   {"first_block", first},
                                                   {"kernel", {77}},
                                                   {"launch", {1}}};
    return others.at(is).at(word.value("axis", 0U));
  };
  Owned<VkPipeline> pipeline(device_, vk().DestroyPipeline);
  compile(code, description, pipeline);
  runtime::for_each_dispatch(blocks, dispatch_limit, [&](const runtime::Dispatch& part) {
    std::vector<std::uint32_t> words;
    for (const Json& word : description.at("words")) {
      words.push_back(static_cast<std::uint32_t>(number_for(word, part.first) >>
                                                 (word.value("high", false) ? 32 : 0)));
    }
    if (description.at("words_in") == "address") {
      const std::uint64_t address = upload(words).address;
      words = {static_cast<std::uint32_t>(address), static_cast<std::uint32_t>(address >> 32)};
    }
    dispatch(pipeline.get(), words, part.count);
  });
  return own["report"].words;
}

}  // namespace tessel::test
