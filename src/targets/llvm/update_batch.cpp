#include "targets/llvm/update_batch.hpp"

#include <map>

#include "targets/llvm/arithmetic.hpp"
#include "targets/llvm/memory.hpp"

namespace tessel::llvm {
namespace {

using namespace ir;

/// In lanes: a multiple of any gang's.
constexpr unsigned capacity = 256;

}  // namespace

std::vector<const Node*> UpdateBatch::find_in(const Gang& gang, const Node& loop,
                                              const std::vector<std::uint32_t>& uses) {
  std::vector<const Node*> updates;
  if (!loop.body().summary.has_atomic) return updates;
  // By memory, how all its accesses combine; Op::store if their order matters.
  std::map<std::uint32_t, Op> combines;
  bool orders = false;
  walk(loop.body(), [&](const Node& node) {
    if (info(node.op).effect == Effect::synchronizes) {
      orders |= !accesses_memory(node.op) || node.get<Atomic>().order != MemoryOrder::relaxed;
    }
    if (!accesses_memory(node.op)) return;
    const Node* address = node.operand(0);
    const bool commutes = node.op == Op::atomic_update && uses[node.id] == 0 &&
                          node.type.bits() == 32 &&
                          (node.type == i32 || gang.kernel.interface.math != Math::strict);
    const Op combine = commutes ? node.get<Atomic>().combine : Op::store;
    Op& common = combines.try_emplace(address->type.memory, combine).first->second;
    if (common != combine) common = Op::store;
    if (gang.kernel.memory_of(*address).space == Space::shared &&
        gang.shapes[address].is_varying()) {
      updates.push_back(&node);
    }
  });
  std::erase_if(updates, [&](const Node* node) {
    return orders || combines.at(node->operand(0)->type.memory) == Op::store;
  });
  return updates;
}

UpdateBatch::UpdateBatch(Gang& gang, const Node& update)
    : gang_(gang),
      code_(gang.code),
      update_(update),
      value_(update.operand(1)),
      offsets_(gang.reserve(std::size_t{4} * capacity)),
      values_(value_->is_constant() ? nullptr : gang.reserve(std::size_t{4} * capacity)),
      sink_(gang.reserve(4)),
      count_(code_.variable(code_.integer(32))) {
  code_.store(code_.i32(0), count_);
}

void UpdateBatch::append() const {
  const Node* address = update_.operand(0);
  const auto number = [&](Value pointer) {
    return code_.cast(LLVMPtrToInt, pointer, code_.integer(32));
  };
  Value to_sink =
      code_.op(LLVMSub, number(sink_), number(address_at(gang_, *address, 0, code_.i32(0))));
  Value count = code_.get(count_);
  for (unsigned warp = 0; warp < gang_.warps; ++warp) {
    Value place = code_.op(LLVMMul, count, 4);
    code_.store(code_.select(gang_.mask(warp), gang_.vector(address, warp),
                             code_.splat(to_sink, gang_.lanes)),
                code_.advance(offsets_, place));
    if (values_ != nullptr) code_.store(gang_.vector(value_, warp), code_.advance(values_, place));
    count = code_.op(LLVMAdd, count, gang_.lanes);
  }
  code_.store(count, count_);
  code_.when(code_.compare(LLVMIntEQ, count, capacity), [&] { flush(); });
}

void UpdateBatch::flush() const {
  TypeRef type = code_.type_of(update_.type);
  Value groups = code_.op(LLVMUDiv, code_.get(count_), gang_.lanes);
  const auto update_group = [&](Value group) {
    Value first = code_.resize(code_.op(LLVMMul, group, std::uint64_t{4} * gang_.lanes), 64);
    for (std::int64_t lane = 0; lane < gang_.lanes; ++lane) {
      const auto entry = [&](TypeRef of, Value list) {
        return code_.load(of, code_.advance(code_.advance(list, first), 4 * lane));
      };
      Value address = address_at(gang_, *update_.operand(0), 0, entry(code_.integer(32), offsets_));
      Value value = values_ != nullptr ? entry(type, values_) : gang_.scalar(value_, 0);
      code_.store(combine(code_, update_.get<Atomic>().combine, code_.load(type, address), value),
                  address);
    }
  };
  code_.when(code_.compare(LLVMIntNE, groups, std::uint64_t{0}),
             [&] { code_.count(code_.i32(0), groups, update_group); });
  code_.store(code_.i32(0), count_);
}

}  // namespace tessel::llvm
