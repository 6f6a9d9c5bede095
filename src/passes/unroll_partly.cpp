// A GPU thread issues its instructions in order, so a short loop waits for each load in turn.
// Several iterations in one body let their loads overlap, and share the loop's own arithmetic.
#include "ir/rewriter.hpp"
#include "passes/counting.hpp"
#include "passes/passes.hpp"

namespace tessel::passes {
namespace {

using namespace ir;

constexpr unsigned max_unrolled_cost = 256;
/// The assembler unrolls what is left of a loop, unless it has a check. Groups of three leave the
/// fewest waits for up to seven iterations.
constexpr unsigned rest_factor = 3;

/// Lanes with different trip counts would meet in other iterations than those that the kernel has.
bool looks_across_lanes(const Region& body) {
  bool found = false;
  walk(body, [&](const Node& node) { found |= info(node.op).effect == Effect::convergent; });
  return found;
}

class PartialUnrolling : public Rewriter {
 public:
  PartialUnrolling(const Function& source, Builder& builder, unsigned factor, bool unrolls_rest)
      : Rewriter(source, builder), factor_(factor), unrolls_rest_(unrolls_rest) {}

 private:
  unsigned factor_for(const Node& node) const {
    if (!node.is_counted_loop() || !node.bounds().descending->is_constant()) return 1;
    const Summary& body = node.body().summary;
    if (body.has_loop || body.synchronizes || !breaks_of(node).empty()) return 1;
    if (body.has_warp_operation || looks_across_lanes(node.body())) return 1;
    unsigned factor = factor_;
    while (factor > 1 && factor * body.cost > max_unrolled_cost) factor /= 2;
    return factor;
  }

  /// Runs whole groups of iterations, and moves the loop's start and its carried values past them.
  void run_groups(const Node& loop, unsigned factor, LoopBounds& rest, Values& carried) {
    carried = after_groups(loop, {builder(), rest, loop.get<Loop>().is_signed}, factor, carried);
    rest.begin = carried.back();
    carried.pop_back();
  }

  /// Gives the carried values, and then the next index.
  Values after_groups(const Node& loop, const Counting& counting, unsigned factor, Values initial) {
    Builder& b = builder();
    const LoopBounds& bounds = counting.bounds;
    const auto strides = [&](unsigned count) { return b.binary(Op::mul, bounds.stride, count); };
    Node* fits = b.binary(Op::ult, bounds.stride,
                          b.constant(bounds.stride->type, bounds.stride->type.mask() / factor));
    Node* end = b.select(fits, counting.end_less(strides(factor - 1)), bounds.begin);

    initial.push_back(bounds.begin);
    Values results = b.counted_loop({bounds.begin, end, strides(factor), bounds.descending},
                                    counting.is_signed, initial, [&](Node* index, Values carried) {
                                      carried.pop_back();
                                      for (unsigned i = 0; i < factor; ++i) {
                                        carried = rewrite_iteration(
                                            loop, counting.advanced(index, strides(i)), carried);
                                      }
                                      carried.push_back(counting.advanced(index, strides(factor)));
                                      return carried;
                                    });

    if (const auto trips = trip_count(bounds, counting.is_signed); trips && end != bounds.begin) {
      Node* covered = b.binary(Op::mul, bounds.stride, *trips / factor * factor);
      results.back() = *trips % factor == 0 ? bounds.end : counting.advanced(bounds.begin, covered);
      return results;
    }
    // The step past the last group may have wrapped.
    Node* back = b.binary(Op::sub, b.constant(bounds.stride->type, 0), strides(factor));
    Node* last = counting.advanced(results.back(), back);
    Node* next = b.select(counting.before(last, counting.end_less(strides(factor))), results.back(),
                          bounds.end);
    results.back() = b.select(counting.before(bounds.begin, end), next, bounds.begin);
    return results;
  }

  Node* rewrite(const Node& node) override {
    const unsigned factor = factor_for(node);
    if (factor == 1) return Rewriter::rewrite(node);
    LoopBounds rest = mapped(node.bounds());
    Values carried = mapped(node.initial_values());
    run_groups(node, factor, rest, carried);
    if (unrolls_rest_ && node.body().summary.has_check && factor > 2 * rest_factor)
      run_groups(node, rest_factor, rest, carried);
    bind(node.structure->results, builder().counted_loop(rest, node.get<Loop>().is_signed, carried,
                                                         [&](Node* index, const Values& values) {
                                                           return rewrite_iteration(node, index,
                                                                                    values);
                                                         }));
    return nullptr;
  }

  unsigned factor_;
  bool unrolls_rest_;
};

}  // namespace

Function unroll_partly(const Function& function, unsigned factor, bool unrolls_rest) {
  return rebuild<PartialUnrolling>(function, factor, unrolls_rest);
}

}  // namespace tessel::passes
