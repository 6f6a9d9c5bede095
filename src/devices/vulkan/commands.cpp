#include "devices/vulkan/commands.hpp"

#include <bit>
#include <utility>

namespace tessel::vulkan {

Commands::Commands(const Adapter& adapter, VkDevice device)
    : device_(device), pool_(device, vk().DestroyCommandPool) {
  auto pool = blank<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
  pool.flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT;
  pool.queueFamilyIndex = adapter.queue_family;
  require(pool_.make(vk().CreateCommandPool, &pool), "a command pool");
}

VkCommandBuffer Commands::new_buffer(VkCommandBufferLevel level) const {
  auto one = blank<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
  one.commandPool = pool_.get();
  one.level = level;
  one.commandBufferCount = 1;
  VkCommandBuffer made = nullptr;
  require(vk().AllocateCommandBuffers(device_, &one, &made), "a command buffer");
  return made;
}

void Commands::barrier(bool is_for_host) {
  constexpr VkPipelineStageFlags stages =
      VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
  auto memory = blank<VkMemoryBarrier>(VK_STRUCTURE_TYPE_MEMORY_BARRIER);
  memory.srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
  memory.dstAccessMask =
      memory.srcAccessMask | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;
  if (is_for_host) memory.dstAccessMask |= VK_ACCESS_HOST_READ_BIT;
  vk().CmdPipelineBarrier(commands_, stages,
                          is_for_host ? stages | VK_PIPELINE_STAGE_HOST_BIT : stages, 0, 1, &memory,
                          0, nullptr, 0, nullptr);
  hazards_.clear();
}

VkCommandBuffer Commands::after(std::span<const Use> uses, bool must_follow) {
  if (must_follow &&
      std::ranges::any_of(uses, [&](const Use& use) { return hazards_.needs_barrier(use); }))
    barrier(false);
  for (const Use& use : uses) hazards_.add(use);
  return commands_;
}

void Commands::bind(VkPipeline pipeline) {
  if (std::exchange(pipeline_, pipeline) == pipeline) return;
  vk().CmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
}

void Commands::execute(VkCommandBuffer secondary) {
  barrier(false);
  vk().CmdExecuteCommands(commands_, 1, &secondary);
  barrier(false);
  pipeline_ = nullptr;
}

ReusedCommands::ReusedCommands(const Adapter& adapter, VkDevice device, Heap& heap)
    : Commands(adapter, device), heap_(heap) {
  commands_ = new_buffer(VK_COMMAND_BUFFER_LEVEL_SECONDARY);
  const auto inherited =
      blank<VkCommandBufferInheritanceInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO);
  auto begin = blank<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
  begin.flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
  begin.pInheritanceInfo = &inherited;
  require(vk().BeginCommandBuffer(commands_, &begin), "a command buffer");
}

ReusedCommands::~ReusedCommands() {
  for (const Address address : staged_) heap_.release(address);
}

runtime::Mapping ReusedCommands::start_command(std::size_t bytes) {
  if (bytes == 0) return {};
  staged_.reserve(std::bit_ceil(staged_.size() + 1));
  const std::optional<runtime::Mapping> memory = heap_.allocate(bytes, true);
  if (!memory) require(VK_ERROR_OUT_OF_HOST_MEMORY, "memory for a recording");
  staged_.push_back(memory.value_or(runtime::Mapping{}).address);
  return memory.value_or(runtime::Mapping{});
}

VkCommandBuffer ReusedCommands::finish() {
  require(vk().EndCommandBuffer(commands_), "a recording");
  return std::exchange(commands_, nullptr);
}

}  // namespace tessel::vulkan
