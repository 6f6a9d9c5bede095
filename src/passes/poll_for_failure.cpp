// A thread that fails a check ends, perhaps while others wait for a flag that it would have set or
// a lock that it holds. So it leaves its launch's number in the Report, and a loop that may be
// waiting for another thread watches for that number. Other launches run to their end.
#include <cstddef>

#include "ir/rewriter.hpp"
#include "passes/passes.hpp"

namespace tessel::passes {
namespace {

using namespace ir;

bool may_wait(const Node& node) {
  return node.op == Op::loop && !node.is_counted_loop() && node.body().summary.synchronizes;
}

class Polling : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  Node* own_launch() {
    return builder().make(Op::parameter, i32, {}, *builder().function().interface.launch_slot);
  }
  Node* failed_launch() {
    return builder().displace(builder().base(report_memory), offsetof(Report, failed_launch));
  }

  Values rewrite_region(const Region& region) override {
    const bool polls = &region == waiting_body_;
    Values yields = Rewriter::rewrite_region(region);
    if (polls) {
      Node* failed = builder().make(Op::atomic_load, i32, {failed_launch()}, relaxed_);
      builder().make(Op::exit_if, none, {builder().binary(Op::eq, failed, own_launch())});
    }
    return yields;
  }

  Node* rewrite(const Node& node) override {
    if (may_wait(node)) waiting_body_ = &node.body();
    if (node.op != Op::check) return Rewriter::rewrite(node);
    const auto fail = [&]() -> Values {
      builder().make(Op::atomic_store, none, {failed_launch(), own_launch()}, relaxed_);
      Rewriter::rewrite(node);
      return {};
    };
    builder().branch(mapped(node.operand(0)), [] { return Values(); }, fail);
    return nullptr;
  }

  const std::uint64_t relaxed_ = encode(Atomic{Op::store, MemoryOrder::relaxed, Scope::device});
  const Region* waiting_body_ = nullptr;
};

}  // namespace

Function poll_for_failure(const Function& function) {
  bool waits = false;
  walk(function.body(), [&](const Node& node) { waits |= may_wait(node); });
  if (!waits) return rebuild(function);
  Interface interface = function.interface;
  interface.launch_slot = interface.slot_count++;
  return rebuild_as<Polling>(std::move(interface), function);
}

}  // namespace tessel::passes
