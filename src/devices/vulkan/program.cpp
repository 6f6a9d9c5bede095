#include "devices/vulkan/program.hpp"

#include <bit>

#include "devices/vulkan/batches.hpp"
#include "runtime/dispatch.hpp"

namespace tessel::vulkan {
namespace {

/// Empty if the driver refuses.
std::string data_of(VkDevice device, VkPipelineCache cache) {
  std::size_t bytes = 0;
  if (vk().GetPipelineCacheData(device, cache, &bytes, nullptr) != VK_SUCCESS) return {};
  std::string data(bytes, '\0');
  if (vk().GetPipelineCacheData(device, cache, &bytes, data.data()) != VK_SUCCESS) return {};
  return data.substr(0, bytes);
}

}  // namespace

void Program::write(const ir::Function& kernel, const spirv::Abilities& abilities,
                    runtime::ImageWriter& image) {
  image.put_list(kernel.interface.words);
  image.put_list(ir::bindings_of(kernel));
  image.put(spirv::pushes_words(kernel, abilities));
  image.put(kernel.interface.scratch);
  image.put_list(spirv::write(kernel, abilities));
  image.put(kernel.body().summary.has_warp_operation);
}

Program::Program(const Adapter& adapter, const spirv::Abilities& abilities, VkDevice device,
                 runtime::ImageReader& image, std::string* addition)
    : words(image.take_list<ir::Word>()),
      buffers(image.take_list<ir::Binding>()),
      pushes_words(image.take<bool>()),
      layout(device, vk().DestroyPipelineLayout),
      pipeline(device, vk().DestroyPipeline) {
  runtime::require_words_within(words, Batches::staging_bytes);
  std::ranges::copy(adapter.properties().limits.maxComputeWorkGroupCount, dispatch_limit.begin());
  if (const auto scratch = image.take<std::optional<ir::Scratch>>()) {
    scratch_slot = scratch->slot;
    dispatch_limit = {std::min(scratch->blocks, std::bit_floor(dispatch_limit[0])), 1, 1};
  }

  const VkPushConstantRange pushed{VK_SHADER_STAGE_COMPUTE_BIT, 0, abilities.push_constant_bytes};
  auto inputs = blank<VkPipelineLayoutCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
  inputs.pushConstantRangeCount = 1;
  inputs.pPushConstantRanges = &pushed;
  require(layout.make(vk().CreatePipelineLayout, &inputs), "a pipeline layout");

  const std::vector<std::uint32_t> code = image.take_list<std::uint32_t>();
  auto source = blank<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
  source.codeSize = 4 * code.size();
  source.pCode = code.data();
  Owned<VkShaderModule> module(device, vk().DestroyShaderModule);
  require(module.make(vk().CreateShaderModule, &source), "a kernel's shader");

  auto size = blank<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
  size.requiredSubgroupSize = abilities.subgroup_size;
  auto wanted = blank<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
  wanted.stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
  wanted.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT;
  wanted.stage.module = module.get();
  wanted.stage.pName = spirv::entry_name;
  if (const bool has_warp_operation = image.take<bool>(); has_warp_operation) {
    wanted.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    if (adapter.controls_subgroups()) wanted.stage.pNext = &size;
  }
  wanted.layout = layout.get();

  Owned<VkPipelineCache> cache(device, vk().DestroyPipelineCache);
  // The copy is aligned.
  if (const std::string kept(image.rest()); addition != nullptr || !kept.empty()) {
    auto start = blank<VkPipelineCacheCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO);
    start.initialDataSize = kept.size();
    start.pInitialData = kept.data();
    require(cache.make(vk().CreatePipelineCache, &start), "a pipeline cache");
  }
  require(pipeline.make(vk().CreateComputePipelines, cache.get(), 1U, &wanted),
          "a kernel's shader");
  if (addition != nullptr) *addition = data_of(device, cache.get());
}

}  // namespace tessel::vulkan
