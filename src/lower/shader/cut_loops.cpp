// Older versions of Mesa's software driver count the iterations of all the loops of a warp, and
// past their limit run each loop only once, with no error. So before a thread ends it runs a loop
// that must go round three times, and fails if that has not. Two would not do: the driver counts
// one ahead.
#include <limits>

#include "ir/only_if.hpp"
#include "ir/rewriter.hpp"
#include "lower/shader/shader.hpp"
#include "passes/known_trips.hpp"

namespace tessel::lower::shader {
namespace {

using namespace ir;

constexpr double unbounded = std::numeric_limits<double>::infinity();

bool may_become_loop(const Node& node) {
  return (node.op == Op::atomic_update && node.type != i32) ||
         (node.op >= Op::udiv && node.op <= Op::srem && node.type == i64);
}

/// Both arms count, since the lanes of a warp may take both.
double most_iterations(const Region& region) {
  double sum = 0;
  for (const Node* node : region.nodes) {
    if (may_become_loop(*node)) return unbounded;
    double trips = node->op == Op::loop ? unbounded : 0;
    for (const Node* exit : node->op == Op::loop ? breaks_of(*node) : Values()) {
      if (const auto known = passes::trips_until(*node, *exit))
        trips = std::min(trips, static_cast<double>(*known));
    }
    if (trips == unbounded) return unbounded;
    for (const Region& inner : node->regions())
      sum += trips + std::max(trips, 1.0) * most_iterations(inner);
  }
  return sum;
}

bool follows_report(const Node& exit) {
  const Held& nodes = exit.region->nodes;
  return nodes.size() > 1 && nodes.back() == &exit && nodes[nodes.size() - 2]->op == Op::report;
}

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
    const auto report = [&]() -> Values {
      b.make(Op::report, none, {}, cut_loop_site);
      return {};
    };
    b.branch(
        b.binary(Op::eq, count[0], b.binary(Op::add, limit, 1)), [] { return Values(); }, report);
  }

  Values rewrite_region(const Region& region) override {
    Values yields = Rewriter::rewrite_region(region);
    if (&region == &source().body() && may_have_looped_) check_that_loops_run();
    return yields;
  }

  Node* rewrite(const Node& node) override {
    may_have_looped_ |= node.op == Op::loop || may_become_loop(node);
    // The launch of a thread that has reported fails anyway.
    if (node.op == Op::exit_if && may_have_looped_ && !follows_report(node)) {
      only_if(builder(), mapped(node.operand(0)), [&] { check_that_loops_run(); });
    }
    return Rewriter::rewrite(node);
  }

  bool may_have_looped_ = false;
};

}  // namespace

Function detect_cut_loops(const Function& kernel, std::uint64_t limit) {
  return most_iterations(kernel.body()) < static_cast<double>(limit) ? rebuild(kernel)
                                                                     : rebuild<Detection>(kernel);
}

}  // namespace tessel::lower::shader
