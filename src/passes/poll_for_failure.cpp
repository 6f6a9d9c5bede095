// A thread that fails a check ends, perhaps while others wait for a flag that it would have set or
// a lock that it holds. So a loop that may be waiting for another thread also watches the Report.
#include "ir/rewriter.hpp"
#include "passes/passes.hpp"

namespace tessel::passes {
namespace {

using namespace ir;

class Polling : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  Values rewrite_region(const Region& region) override {
    const bool polls = &region == waiting_body_;
    Values yields = Rewriter::rewrite_region(region);
    if (polls) {
      Node* claimed =
          builder().make(Op::atomic_load, i32, {builder().base(report_memory)},
                         encode(Atomic{Op::store, MemoryOrder::relaxed, Scope::device}));
      builder().make(Op::exit_if, none,
                     {builder().binary(Op::ult, builder().constant(i32, 0), claimed)});
    }
    return yields;
  }

  Node* rewrite(const Node& node) override {
    if (node.op == Op::loop && !node.is_counted_loop() && node.body().summary.synchronizes) {
      waiting_body_ = &node.body();
    }
    return Rewriter::rewrite(node);
  }

  const Region* waiting_body_ = nullptr;
};

}  // namespace

Function poll_for_failure(const Function& function) { return rebuild<Polling>(function); }

}  // namespace tessel::passes
