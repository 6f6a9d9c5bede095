// Older versions of Mesa's software driver count the iterations of all the loops of a warp, and
// past their limit run each loop only once, with no error. So before a thread ends it runs a loop
// that must go round three times, and fails if that has not. Two would not do: the driver counts
// one ahead.
#include "ir/rewriter.hpp"
#include "lower/shader/shader.hpp"

namespace tessel::lower::shader {
namespace {

using namespace ir;

class Detection final : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  void check_that_loops_run() {
    Builder& b = builder();
    Node* limit = hidden(b, b.constant(i32, 2));
    const Values count = b.loop({b.constant(i32, 0)}, [&](Node*, const Values& carried) -> Values {
      Node* next = b.binary(Op::add, carried[0], 1);
      b.break_if(b.binary(Op::ult, limit, next), {next});
      return {next};
    });
    b.make(Op::check, none, {b.binary(Op::eq, count[0], b.binary(Op::add, limit, 1))},
           cut_loop_site);
  }

  Values rewrite_region(const Region& region) override {
    Values yields = Rewriter::rewrite_region(region);
    if (&region == &source().body() && may_have_looped_) check_that_loops_run();
    return yields;
  }

  Node* rewrite(const Node& node) override {
    // A float's atomic update may yet become a loop.
    may_have_looped_ |=
        node.op == Op::loop || (node.op == Op::atomic_update && node.type.is_float());
    if (node.op == Op::exit_if && may_have_looped_) {
      const auto leaving = [&]() -> Values {
        check_that_loops_run();
        return {};
      };
      builder().branch(mapped(node.operand(0)), leaving, [] { return Values(); });
    }
    return Rewriter::rewrite(node);
  }

  bool may_have_looped_ = false;
};

}  // namespace

Function detect_cut_loops(const Function& kernel) { return rebuild<Detection>(kernel); }

}  // namespace tessel::lower::shader
