// Where atomics are relaxed, something that orders memory stands before each release and after each
// acquire. In the kinds of C++ it is a fence. WGSL has none, and Mesa 22's llvmpipe takes a fence
// for a barrier, and drops the warps that are waiting at one when the first warp ends. For those
// two it is a barrier, to which `converge` then brings the whole block.
#include <utility>

#include "ir/rewriter.hpp"
#include "lower/shader/shader.hpp"

namespace tessel::lower::shader {
namespace {

using namespace ir;

class Fences final : public Rewriter {
 public:
  Fences(const Function& source, Builder& builder, Op ordering)
      : Rewriter(source, builder), ordering_(ordering) {}

 private:
  Node* rewrite(const Node& node) override {
    if (node.op < Op::atomic_load || node.op > Op::fence) return Rewriter::rewrite(node);
    Atomic how = node.get<Atomic>();
    const MemoryOrder order = std::exchange(how.order, MemoryOrder::relaxed);
    const Atomic fence{Op::store, MemoryOrder::seq_cst, how.scope};
    const auto order_if = [&](bool is_needed) {
      if (is_needed)
        builder().make(ordering_, none, {}, ordering_ == Op::fence ? encode(fence) : 0);
    };
    if (node.op == Op::fence) {
      order_if(order != MemoryOrder::relaxed);
      return nullptr;
    }
    order_if(order >= MemoryOrder::release);
    Node* old = builder().make(node.op, node.type, mapped(node.operands), encode(how));
    order_if(order == MemoryOrder::acquire || order >= MemoryOrder::acq_rel);
    return old;
  }

  Op ordering_;
};

}  // namespace

bool orders_between_blocks(const Function& kernel) {
  bool found = false;
  walk(kernel.body(), [&](const Node& node) {
    if (node.op < Op::atomic_load || node.op > Op::fence) return;
    const Atomic how = node.get<Atomic>();
    // No other block can see an element of shared memory, and so none can synchronise by it.
    found |= how.order != MemoryOrder::relaxed && how.scope != Scope::block &&
             (node.op == Op::fence || kernel.memory_of(*node.operand(0)).space != Space::shared);
  });
  return found;
}

Function order_by_barriers(const Function& kernel) { return rebuild<Fences>(kernel, Op::barrier); }
Function order_by_fences(const Function& kernel) { return rebuild<Fences>(kernel, Op::fence); }

}  // namespace tessel::lower::shader
