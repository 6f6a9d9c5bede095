#include "targets/spirv/module.hpp"

#include <cstring>
#include <utility>

#include "support/failure.hpp"
#include "targets/spirv/spirv.hpp"

namespace tessel::spirv {
namespace {

using spv::Capability;

constexpr std::uint32_t version = 0x00010500;

Words literal(std::string_view text) {
  Words words(text.size() / 4 + 1);
  std::memcpy(words.data(), text.data(), text.size());
  return words;
}

}  // namespace

Module::Module(bool has_float16)
    : has_float16_(has_float16),
      capabilities_{Capability::Shader, Capability::PhysicalStorageBufferAddresses,
                    Capability::VulkanMemoryModel, Capability::VulkanMemoryModelDeviceScope} {}

void Module::append(Words& section, Code code, const Words& operands) {
  if (operands.size() >= spv::OpCodeMask) internal_error("a SPIR-V instruction is too long");
  section.push_back(static_cast<std::uint32_t>(operands.size() + 1) << spv::WordCountShift |
                    static_cast<std::uint32_t>(code));
  section.insert(section.end(), operands.begin(), operands.end());
}

void Module::require(Capability capability, std::string_view extension) {
  capabilities_.insert(capability);
  if (!extension.empty()) extensions_.insert(extension);
}

Id Module::declare(Code code, const Words& operands) {
  Id& id = declared_[words_of(code, operands)];
  if (id == 0) append(declarations_, code, words_of(id = new_id(), operands));
  return id;
}

Id Module::declare_value(Code code, Id of, const Words& operands) {
  Id& id = declared_[words_of(code, of, operands)];
  if (id == 0) append(declarations_, code, words_of(of, id = new_id(), operands));
  return id;
}

Id Module::new_struct(const Words& members) {
  const Id id = new_id();
  append(declarations_, Code::OpTypeStruct, words_of(id, members));
  return id;
}

Id Module::type(ir::Type of) {
  if (of.is_vector()) return declare(Code::OpTypeVector, {type(of.element()), of.lanes});
  if (of == ir::none) return declare(Code::OpTypeVoid, {});
  if (of == ir::i1) return declare(Code::OpTypeBool, {});
  const unsigned bits = of.bits();
  if (of == ir::f32 || of == ir::f64 || (of == ir::f16 && has_float16_)) {
    if (bits != 32) require(bits == 16 ? Capability::Float16 : Capability::Float64);
    return declare(Code::OpTypeFloat, {bits});
  }
  if (bits != 32)
    require(bits == 8 ? Capability::Int8 : bits == 16 ? Capability::Int16 : Capability::Int64);
  return declare(Code::OpTypeInt, {bits, 0});
}

Id Module::pointer(spv::StorageClass storage, Id pointee) {
  return declare(Code::OpTypePointer, words_of(storage, pointee));
}

Id Module::constant(ir::Type of, std::uint64_t bits) {
  if (of.is_vector()) return composite(type(of), Words(of.lanes, constant(of.element(), bits)));
  if (of == ir::i1)
    return declare_value(bits != 0 ? Code::OpConstantTrue : Code::OpConstantFalse, type(of), {});
  return declare_value(Code::OpConstant, type(of),
                       of.bits() == 64 ? words_of(bits, bits >> 32) : words_of(bits & of.mask()));
}

Id Module::composite(Id of, const Words& parts) {
  return declare_value(Code::OpConstantComposite, of, parts);
}

Id Module::variable(spv::StorageClass storage, Id pointee, const Words& initializer) {
  const bool is_local = storage == spv::StorageClass::Function;
  const Id of = pointer(storage, pointee);
  const Id id = new_id();
  append(is_local ? locals_ : declarations_, Code::OpVariable,
         words_of(of, id, storage, initializer));
  if (!is_local) interface_.push_back(id);
  return id;
}

Id Module::finish_function() {
  const Id nothing = type(ir::none);
  const Id function = new_id();
  append(definitions_, Code::OpFunction,
         words_of(nothing, function, spv::FunctionControlMask::MaskNone,
                  declare(Code::OpTypeFunction, {nothing})));
  append(definitions_, Code::OpLabel, {first_block_});
  definitions_ = words_of(definitions_, std::exchange(locals_, {}), std::exchange(body, {}));
  append(definitions_, Code::OpReturn, {});
  append(definitions_, Code::OpFunctionEnd, {});
  first_block_ = new_id();
  return function;
}

Words Module::finish(Id entry, const std::vector<Words>& execution_modes) {
  Words words = {spv::MagicNumber, version, 0, next_id_, 0};
  for (const Capability capability : capabilities_)
    append(words, Code::OpCapability, words_of(capability));
  for (const std::string_view name : extensions_) append(words, Code::OpExtension, literal(name));
  append(words, Code::OpExtInstImport, words_of(functions_, literal("GLSL.std.450")));
  append(words, Code::OpMemoryModel,
         words_of(spv::AddressingModel::PhysicalStorageBuffer64, spv::MemoryModel::Vulkan));
  append(words, Code::OpEntryPoint,
         words_of(spv::ExecutionModel::GLCompute, entry, literal(entry_name), interface_));
  for (const Words& mode : execution_modes)
    append(words, Code::OpExecutionMode, words_of(entry, mode));
  return words_of(words, annotations_, declarations_, definitions_);
}

}  // namespace tessel::spirv
