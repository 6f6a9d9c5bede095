// Runs the shaders of kernels.comp on Vulkan's software device, as a program written for it would.
#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <string>

#include "compiler/constants.h"
#include "compiler/peers/peers.hpp"
#include "glsl_matmul.h"
#include "glsl_reduction.h"
#include "glsl_saxpy.h"

namespace bench {
namespace {

constexpr std::uint32_t binding_count = 3;

struct Shader {
  std::span<const std::uint32_t> code;
  std::uint32_t columns;
  std::uint32_t rows = 1;
};

Shader shader_of(const Problem& problem) {
  constexpr unsigned saxpy_values = 4 * 256;
  constexpr unsigned matmul_side = 128;
  switch (problem.id) {
    case Case::saxpy: return {glsl_saxpy, problem.n / saxpy_values};
    case Case::reduction: return {glsl_reduction, problem.n / CHUNK};
    case Case::matmul: return {glsl_matmul, problem.n / matmul_side, problem.n / matmul_side};
    default: throw Unavailable("it has no such shader");
  }
}

void require(VkResult result) {
  if (result != VK_SUCCESS) throw std::runtime_error("Vulkan fails with " + std::to_string(result));
}

template <std::semiregular T>
T blank(VkStructureType type) {
  T structure{};
  structure.sType = type;
  return structure;
}

VkDevice open_software_device() {
  auto application = blank<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
  application.apiVersion = VK_API_VERSION_1_2;
  auto instance_info = blank<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
  instance_info.pApplicationInfo = &application;
  VkInstance instance = nullptr;
  require(vkCreateInstance(&instance_info, nullptr, &instance));
  std::array<VkPhysicalDevice, 16> all{};
  std::uint32_t count = all.size();
  require(vkEnumeratePhysicalDevices(instance, &count, all.data()));
  for (VkPhysicalDevice physical : std::span(all).first(count)) {
    VkPhysicalDeviceProperties properties{};
    vkGetPhysicalDeviceProperties(physical, &properties);
    if (properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU) continue;
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{
        VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
    auto wanted = blank<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
    wanted.queueCreateInfoCount = 1;
    wanted.pQueueCreateInfos = &queue;
    VkDevice device = nullptr;
    require(vkCreateDevice(physical, &wanted, nullptr, &device));
    return device;
  }
  throw Unavailable("Vulkan has no software device");
}

/// Its objects last until the program ends. The device's one type of memory is the host's.
class Runner {
 public:
  Runner(VkDevice device, const Problem& problem) : device_(device), shader_(shader_of(problem)) {
    vkGetDeviceQueue(device, 0, 0, &queue_);
    for (std::size_t i = 0; i + 1 < binding_count; ++i) {
      const HostArray& input = problem.inputs[std::min(i, problem.inputs.size() - 1)];
      std::memcpy(add_buffer(input.bytes()), input.data(), input.bytes());
    }
    output_ = {static_cast<std::uint32_t*>(add_buffer(4 * problem.outputs)), problem.outputs};
    record(problem.n);
  }

  void launch() const {
    auto work = blank<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
    work.commandBufferCount = 1;
    work.pCommandBuffers = &commands_;
    require(vkQueueSubmit(queue_, 1, &work, nullptr));
  }
  void wait() const { require(vkQueueWaitIdle(queue_)); }
  Words results() const { return {output_.begin(), output_.end()}; }

 private:
  void* add_buffer(std::size_t bytes) {
    auto wanted = blank<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
    wanted.size = bytes;
    wanted.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
    VkBuffer buffer = nullptr;
    require(vkCreateBuffer(device_, &wanted, nullptr, &buffer));
    const VkMemoryAllocateInfo size{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, bytes, 0};
    VkDeviceMemory memory = nullptr;
    require(vkAllocateMemory(device_, &size, nullptr, &memory));
    require(vkBindBufferMemory(device_, buffer, memory, 0));
    void* host = nullptr;
    require(vkMapMemory(device_, memory, 0, bytes, 0, &host));
    buffers_.push_back({buffer, 0, bytes});
    return host;
  }

  VkDescriptorSet bind_buffers(VkDescriptorSetLayout& layout) const {
    std::array<VkDescriptorSetLayoutBinding, binding_count> bindings{};
    for (std::uint32_t i = 0; i < binding_count; ++i) {
      bindings.at(i) = {i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT,
                        nullptr};
    }
    const VkDescriptorSetLayoutCreateInfo all{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                              nullptr, 0, binding_count, bindings.data()};
    require(vkCreateDescriptorSetLayout(device_, &all, nullptr, &layout));
    const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, binding_count};
    const VkDescriptorPoolCreateInfo one{
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 1, &size};
    VkDescriptorPool pool = nullptr;
    require(vkCreateDescriptorPool(device_, &one, nullptr, &pool));
    const VkDescriptorSetAllocateInfo wanted{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                             nullptr, pool, 1, &layout};
    auto write = blank<VkWriteDescriptorSet>(VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET);
    require(vkAllocateDescriptorSets(device_, &wanted, &write.dstSet));
    write.descriptorCount = 1;
    write.descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    for (; write.dstBinding < binding_count; ++write.dstBinding) {
      write.pBufferInfo = &buffers_[write.dstBinding];
      vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);
    }
    return write.dstSet;
  }

  VkPipeline compile(VkPipelineLayout layout) const {
    const VkShaderModuleCreateInfo code{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                        shader_.code.size_bytes(), shader_.code.data()};
    auto wanted =
        blank<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
    wanted.stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                    nullptr,
                    0,
                    VK_SHADER_STAGE_COMPUTE_BIT,
                    nullptr,
                    "main",
                    nullptr};
    require(vkCreateShaderModule(device_, &code, nullptr, &wanted.stage.module));
    wanted.layout = layout;
    VkPipeline pipeline = nullptr;
    require(vkCreateComputePipelines(device_, nullptr, 1, &wanted, nullptr, &pipeline));
    return pipeline;
  }

  void record(std::uint32_t n) {
    VkDescriptorSetLayout set_layout = nullptr;
    VkDescriptorSet set = bind_buffers(set_layout);
    const VkPushConstantRange pushed{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof n};
    const VkPipelineLayoutCreateInfo inputs{
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set_layout, 1, &pushed};
    VkPipelineLayout layout = nullptr;
    require(vkCreatePipelineLayout(device_, &inputs, nullptr, &layout));

    const auto plain = blank<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
    auto one = blank<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
    require(vkCreateCommandPool(device_, &plain, nullptr, &one.commandPool));
    one.commandBufferCount = 1;
    require(vkAllocateCommandBuffers(device_, &one, &commands_));
    auto begin = blank<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
    begin.flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    require(vkBeginCommandBuffer(commands_, &begin));
    vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, compile(layout));
    vkCmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0,
                            nullptr);
    vkCmdPushConstants(commands_, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof n, &n);
    vkCmdDispatch(commands_, shader_.columns, shader_.rows, 1);
    require(vkEndCommandBuffer(commands_));
  }

  VkDevice device_;
  Shader shader_;
  VkQueue queue_ = nullptr;
  VkCommandBuffer commands_ = nullptr;
  std::vector<VkDescriptorBufferInfo> buffers_;
  std::span<std::uint32_t> output_;
};

}  // namespace

Contender glsl_contender(const Problem& problem) {
  static VkDevice device = open_software_device();
  const auto runner = std::make_shared<Runner>(device, problem);
  return {{[=] { runner->launch(); }, [=] { runner->wait(); }}, [=] { return runner->results(); }};
}

}  // namespace bench
