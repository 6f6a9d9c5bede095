// Targets know one kind of loop. A counted one becomes a test, around a loop that tests at its end:
// one branch for each iteration, and a place for loads that are safe only if the loop runs.
#include <utility>

#include "ir/rewriter.hpp"
#include "passes/counting.hpp"
#include "passes/passes.hpp"

namespace tessel::passes {
namespace {

using namespace ir;

class LoopExpansion : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  /// The index is carried last. No one reads its result.
  static Values with_index(Values values, Node* index) {
    values.push_back(index);
    return values;
  }

  /// The value that the index takes after the last iteration, if that is cheap to know; or null.
  /// It may have wrapped. Where all the bounds are constants NVIDIA's assembler presumes that it
  /// has not, and only a test for equality comes through that unharmed.
  Node* past_the_last(const Counting& counting) const {
    const LoopBounds& bounds = counting.bounds;
    if (bounds.stride->is_constant(1)) return bounds.end;
    const auto trips = trip_count(bounds, counting.is_signed);
    if (!trips) return nullptr;
    return counting.advanced(bounds.begin, builder().binary(Op::mul, bounds.stride, *trips));
  }

  /// If the index comes round to its start, Mesa 22 may take the loop for one of a single trip.
  /// Then the last index is looked for instead.
  Node* reaches(const Counting& counting, Node* index, Node* next, Node* stop) const {
    if (stop != counting.bounds.begin) return builder().binary(Op::eq, next, stop);
    Node* back =
        builder().binary(Op::sub, builder().constant(stop->type, 0), counting.bounds.stride);
    return builder().binary(Op::eq, index, counting.advanced(stop, back));
  }

  Values rotated(const Node& loop, const Counting& counting, const Values& initial) {
    Node* limit = counting.end_less(counting.bounds.stride);
    Node* stop = past_the_last(counting);
    Values results =
        builder().loop(with_index(initial, counting.bounds.begin), [&](Node*, Values carried) {
          Node* index = carried.back();
          carried.pop_back();
          const Values yields = rewrite_iteration(loop, index, carried);
          Node* next = counting.advanced(index, counting.bounds.stride);
          Node* done = stop != nullptr ? reaches(counting, index, next, stop)
                                       : builder().negation(counting.before(index, limit));
          builder().break_if(done, with_index(yields, builder().constant(index->type, 0)));
          return with_index(yields, next);
        });
    results.pop_back();
    return results;
  }

  void expand(const Node& loop) {
    const Counting counting{builder(), mapped(loop.bounds()), loop.get<Loop>().is_signed};
    Values initial = mapped(loop.initial_values());
    bind(loop.structure->results,
         builder().branch(
             counting.before(counting.bounds.begin, counting.bounds.end),
             [&] { return rotated(loop, counting, initial); }, [&] { return initial; }));
  }

  Node* rewrite(const Node& node) override {
    if (node.op == Op::break_if && loop_->is_counted_loop()) {
      Node* unread = builder().constant(loop_->structure->index->type, 0);
      return builder().make(node.op, none, with_index(mapped(node.operands), unread));
    }
    if (node.op != Op::loop) return Rewriter::rewrite(node);
    const Node* outer = std::exchange(loop_, &node);
    if (node.is_counted_loop()) {
      expand(node);
    } else {
      Rewriter::rewrite(node);
    }
    loop_ = outer;
    return nullptr;
  }

  const Node* loop_ = nullptr;
};

}  // namespace

Function expand_counted_loops(const Function& function) { return rebuild<LoopExpansion>(function); }

}  // namespace tessel::passes
