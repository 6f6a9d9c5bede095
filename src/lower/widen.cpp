// A maths function of a vector is its scalar form with masks: an arm runs if any lane takes it, and
// a loop until every lane has left.
#include <algorithm>
#include <utility>

#include "ir/rewriter.hpp"
#include "lower/vectors.hpp"
#include "passes/passes.hpp"
#include "support/failure.hpp"

namespace tessel::lower {
namespace {

using namespace ir;

class Widening final : public Rewriter {
 public:
  Widening(const Function& source, Builder& builder, unsigned lanes)
      : Rewriter(source, builder),
        lanes_(lanes),
        active_(builder.constant(i1.with_lanes(lanes), 1)) {}

 private:
  Values vectors(Operands nodes) {
    Values values = mapped(nodes);
    for (Node*& value : values) value = builder().splat(value, lanes_);
    return values;
  }

  Values zeros_like(const Values& nodes) {
    Values zeros;
    for (const Node* node : nodes)
      zeros.push_back(builder().constant(node->type.with_lanes(lanes_), 0));
    return zeros;
  }

  Node* has_none(Node* mask) {
    Node* bits = builder().constant(i64, 0);
    for (unsigned first = 0; first < lanes_; first += 64) {
      const unsigned count = std::min(lanes_ - first, 64U);
      Node* part = builder().make(Op::permute, i1.with_lanes(count),
                                  {mask, builder().sequence(count, first)});
      bits = builder().binary(Op::bit_or, bits, builder().make(Op::mask_to_bits, i64, {part}));
    }
    return builder().binary(Op::eq, bits, std::uint64_t{0});
  }

  Values blended(Node* mask, const Values& chosen, Values others) {
    for (std::size_t i = 0; i < others.size(); ++i)
      others[i] = builder().select(mask, chosen[i], others[i]);
    return others;
  }

  Values rewrite_region(const Region& region) override {
    for (const Node* node : region.nodes) bind(node, rewrite(*node));
    return vectors(region.yields);
  }

  Values rewrite_branch(const Node& branch) {
    Node* outer = active_;
    Node* condition = mapped(branch.operand(0));
    const std::size_t first = branch.regions()[1].nodes.empty() ? 1 : 0;
    Values results = zeros_like(branch.structure->results);
    for (const std::size_t arm : {first, 1 - first}) {
      const Region& region = branch.regions()[arm];
      active_ = builder().binary(Op::bit_and, outer,
                                 arm == 0 ? condition : builder().negation(condition));
      Node* lanes_set = active_;
      const auto run = [&] {
        return arm == first ? rewrite_region(region)
                            : blended(lanes_set, rewrite_region(region), results);
      };
      results = region.nodes.empty()
                    ? run()
                    : builder().branch(has_none(lanes_set), [&] { return results; }, run);
    }
    active_ = outer;
    return results;
  }

  /// It carries the loop's own values, the results of the lanes that have left, and the mask.
  Values rewrite_loop(const Node& loop) {
    const auto count = static_cast<std::ptrdiff_t>(loop.structure->carried.size());
    Node* outer = active_;
    const auto all_of = [&](Values own, const Values& results) {
      own.insert(own.end(), results.begin(), results.end());
      own.push_back(active_);
      return own;
    };
    const Values zeros = zeros_like(loop.structure->results);
    const Values last =
        builder().loop(all_of(vectors(loop.operands), zeros), [&](Node*, const Values& carried) {
          bind(loop.structure->carried, carried);
          Values results(carried.begin() + count, carried.end() - 1);
          active_ = carried.back();
          for (const Node* node : loop.body().nodes) {
            if (node->op != Op::break_if) {
              bind(node, rewrite(*node));
              continue;
            }
            results = blended(active_, vectors(node->operands.subspan(1)), results);
            active_ = builder().binary(Op::bit_and, active_,
                                       builder().negation(mapped(node->operand(0))));
            builder().break_if(has_none(active_), all_of(zeros, results));
          }
          return all_of(vectors(loop.body().yields), results);
        });
    active_ = outer;
    return {last.begin() + count, last.end() - 1};
  }

  /// A helper reads only tables, so an address stands for an index into one.
  Node* table_index(const Node& address, unsigned bytes) {
    if (address.op == Op::base) return builder().constant(i32, 0);
    Node* before = table_index(*address.operand(0), bytes);
    if (address.op == Op::displace)
      return builder().binary(Op::add, before, address.attribute / bytes);
    Node* index =
        builder().binary(Op::mul, mapped(address.operand(1)), address.get<Stride>().bytes / bytes);
    return builder().binary(Op::add, before, index);
  }

  Node* rewrite(const Node& node) override {
    if (node.structure != nullptr) {
      bind(node.structure->results,
           node.op == Op::loop ? rewrite_loop(node) : rewrite_branch(node));
      return nullptr;
    }
    const Type type = node.type.with_lanes(lanes_);
    if (node.op == Op::parameter) return builder().make(node.op, type, {}, node.attribute);
    if (node.type.is_address()) return nullptr;
    if (is_pure(node.op)) return Rewriter::rewrite(node);
    if (node.op != Op::load || source().memory_of(*node.operand(0)).space != Space::constant) {
      internal_error(fmt::format("a helper with a {} cannot be widened", info(node.op).name));
    }
    Node* indices = builder().splat(table_index(*node.operand(0), node.type.bytes()), lanes_);
    return builder().make(Op::masked_load, type,
                          {builder().base(node.operand(0)->type.memory),
                           builder().constant(type, 0), active_, indices},
                          node.attribute);
  }

  unsigned lanes_;
  Node* active_;
};

}  // namespace

Function widen(const Function& helper, unsigned lanes) {
  return rebuild<Widening>(passes::expand_counted_loops(helper), lanes);
}

}  // namespace tessel::lower
