#include "targets/spirv/inputs.hpp"

#include <cstddef>

namespace tessel::spirv {
namespace {

using namespace ir;
using enum spv::Op;
using spv::StorageClass;
using Source = Word::Source;

/// The words of a Report that follow `claimed`, up to the end of `block`.
constexpr std::size_t reported_words = offsetof(Report, failed_launch) / 4 - 1;
constexpr std::size_t detail_words = sizeof(Report::details) / 4;

Id pointer_at(Module& out, Id address, std::uint64_t word) {
  const Id moved = out.value(OpIAdd, out.type(i64), address, out.constant(i64, 4 * word));
  return out.value(OpConvertUToPtr, out.pointer(StorageClass::PhysicalStorageBuffer, out.type(i32)),
                   moved);
}

}  // namespace

Inputs::Inputs(Module& out, const Function& kernel, bool pushes_words)
    : out_(out), kernel_(kernel) {
  if (kernel.body().summary.has_report) write_report_function();
  if (!kernel.interface.words.empty()) load_words(pushes_words);
  block_ = built_in(spv::BuiltIn::WorkgroupId, i32.with_lanes(3));
  if (!kernel.body().summary.has_warp_operation) {
    thread_ = built_in(spv::BuiltIn::LocalInvocationIndex, i32);
    return;
  }
  // Vulkan does not say which invocations share a subgroup, so threads are numbered by those.
  out.require(spv::Capability::GroupNonUniform);
  const Id first = out.value(OpIMul, out.type(i32), built_in(spv::BuiltIn::SubgroupId, i32),
                             out.word(kernel.interface.warp_size));
  thread_ = out.value(OpIAdd, out.type(i32), first,
                      built_in(spv::BuiltIn::SubgroupLocalInvocationId, i32));
}

Id Inputs::built_in(spv::BuiltIn which, Type type) {
  const Id variable = out_.variable(StorageClass::Input, out_.type(type));
  out_.annotate(OpDecorate, words_of(variable, spv::Decoration::BuiltIn, which));
  return out_.value(OpLoad, out_.type(type), variable);
}

void Inputs::load_words(bool pushes_words) {
  const std::size_t count = kernel_.interface.words.size();
  const Words members = pushes_words ? Words(count, out_.type(i32)) : Words{out_.type(i64)};
  const Id block = out_.new_struct(members);
  out_.annotate(OpDecorate, words_of(block, spv::Decoration::Block));
  const Id pushed = out_.variable(StorageClass::PushConstant, block);
  for (std::size_t i = 0; i < members.size(); ++i) {
    out_.annotate(OpMemberDecorate, words_of(block, i, spv::Decoration::Offset, 4 * i));
    const Id member = out_.value(
        OpAccessChain, out_.pointer(StorageClass::PushConstant, members[i]), pushed, out_.word(i));
    words_.push_back(out_.value(OpLoad, members[i], member));
  }
  if (pushes_words) return;
  const Id address = words_[0];
  words_.clear();
  for (std::size_t i = 0; i < count; ++i) {
    words_.push_back(out_.value(OpLoad, out_.type(i32), pointer_at(out_, address, i),
                                spv::MemoryAccessMask::Aligned, 4));
  }
}

Id Inputs::word(Source source, std::uint32_t index) const {
  return words_.at(kernel_.interface.position_of({source, index}));
}

Id Inputs::address_in(std::uint32_t slot) {
  const Id halves = out_.value(OpCompositeConstruct, out_.type(i32.with_lanes(2)),
                               word(Source::slot_low, slot), word(Source::slot_high, slot));
  return out_.value(OpBitcast, out_.type(i64), halves);
}

Id Inputs::block_id(std::uint64_t axis) {
  return out_.value(OpCompositeExtract, out_.type(i32), block_, axis);
}

Id Inputs::leaf(const Node& node) {
  switch (node.op) {
    case Op::parameter: return words_[node.attribute];
    case Op::thread_id: return thread_;
    case Op::block_id: return block_id(node.attribute);
    case Op::base: {
      const Memory& memory = kernel_.memory_of(node);
      return memory.cell != none ? out_.word(0) : address_in(memory.slot);
    }
    default: return out_.constant(node.type, node.attribute);
  }
}

/// It takes the Report's address and its words.
void Inputs::write_report_function() {
  const Id nothing = out_.type(none);
  const Words types = words_of(out_.type(i64), Words(reported_words, out_.type(i32)));
  report_function_ = out_.value(OpFunction, nothing, spv::FunctionControlMask::MaskNone,
                                out_.declare(OpTypeFunction, words_of(nothing, types)));
  Words given;
  for (const Id type : types) given.push_back(out_.value(OpFunctionParameter, type));
  out_.start_block(out_.new_id());
  const Id zero = out_.word(0);
  const Id claimed =
      out_.value(OpAtomicExchange, out_.type(i32), pointer_at(out_, given[0], 0),
                 out_.word(static_cast<std::uint32_t>(spv::Scope::Device)), zero, out_.word(1));
  out_.only_if(out_.value(OpIEqual, out_.type(i1), claimed, zero), [&] {
    for (std::size_t i = 1; i < given.size(); ++i) {
      out_.statement(OpStore, pointer_at(out_, given[0], i), given[i],
                     spv::MemoryAccessMask::Aligned, 4);
    }
  });
  out_.statement(OpReturn);
  out_.statement(OpFunctionEnd);
  out_.finish_helper();
}

void Inputs::report(std::uint64_t site, Words details) {
  details.resize(detail_words, out_.word(0));
  for (const std::uint32_t axis : {0U, 1U, 2U}) {
    details.push_back(
        out_.value(OpIAdd, out_.type(i32), block_id(axis), word(Source::first_block, axis)));
  }
  const Id address = address_in(report_slot);
  out_.value(OpFunctionCall, out_.type(none), report_function_, address,
             word(Source::slot_low, kernel_slot), out_.word(site), thread_, details);
}

}  // namespace tessel::spirv
