// A command buffer that is being recorded, with the barriers that its commands need.
#pragma once

#include "devices/vulkan/hazards.hpp"

namespace tessel::vulkan {

class Commands {
 public:
  Commands(const Adapter& adapter, VkDevice device);
  virtual ~Commands() = default;
  Commands(const Commands&) = delete;
  Commands& operator=(const Commands&) = delete;

  /// Makes room for a command, and gives it this much host memory, which lasts until it has run.
  virtual runtime::Mapping start_command(std::size_t bytes) = 0;
  /// Where to record the command, after a barrier if it must follow others and its uses need one.
  VkCommandBuffer after(std::span<const Use> uses, bool must_follow = true);
  void bind(VkPipeline pipeline);
  /// Records a command that runs a secondary buffer, after all earlier ones and before all later.
  void execute(VkCommandBuffer secondary);

 protected:
  VkCommandBuffer new_buffer(VkCommandBufferLevel level) const;
  void barrier(bool is_for_host);

  VkDevice device_;
  /// Null while none is being recorded.
  VkCommandBuffer commands_ = nullptr;
  VkPipeline pipeline_ = nullptr;

 private:
  Owned<VkCommandPool> pool_;
  Hazards hazards_;
};

/// A secondary buffer that is recorded once, and may be in any number of batches.
class ReusedCommands final : public Commands {
 public:
  ReusedCommands(const Adapter& adapter, VkDevice device, Heap& heap);
  ~ReusedCommands() override;

  runtime::Mapping start_command(std::size_t bytes) override;
  /// Ends the recording.
  VkCommandBuffer finish();

 private:
  Heap& heap_;
  std::vector<Address> staged_;
};

}  // namespace tessel::vulkan
