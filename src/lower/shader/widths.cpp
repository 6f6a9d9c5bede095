// Some shaders have values of 32 bits only. Here an i64 becomes two i32, and a narrower value is
// held in one, extended with zeros. A vector is left only on its way from a load or to a store.
#include "lower/shader/pairs.hpp"
#include "lower/shader/shader.hpp"
#include "support/failure.hpp"

namespace tessel::lower::shader {
namespace {

using namespace ir;

std::size_t parts_per_lane(Type type) { return type.scalar == Scalar::i64 ? 2 : 1; }

Type part_type(Type type) {
  const bool stays = type.is_address() || type.bits() <= 1 || type.scalar == Scalar::f32;
  return stays ? type.element() : i32;
}

/// Unlike a Rewriter, it has several nodes stand for one.
class Splitting {
 public:
  Splitting(const Function& source, Builder& builder)
      : b_(builder), pairs_(builder), parts_(source.node_count()) {
    for (const Node* leaf : source.leaves()) parts_[leaf->id] = split_leaf(*leaf);
  }

  Values split_region(const Region& region) {
    for (const Node* node : region.nodes) {
      if (node->structure == nullptr) {
        parts_[node->id] = split(*node);
      } else {
        bind(node->structure->results, split_structure(*node));
      }
    }
    return parts_of(region.yields);
  }

 private:
  Values parts_of(Operands nodes) const {
    Values all;
    for (const Node* node : nodes) {
      for (Node* part : parts_[node->id]) all.push_back(b_.refined(part));
    }
    return all;
  }

  void bind(Operands nodes, Operands parts) {
    for (const Node* node : nodes) {
      const Operands own = parts.first(node->type.lanes * parts_per_lane(node->type));
      parts_[node->id].assign(own.begin(), own.end());
      parts = parts.subspan(own.size());
    }
  }

  Values split_leaf(const Node& leaf) {
    if (!leaf.is_constant()) return {b_.make(leaf.op, leaf.type, {}, leaf.attribute)};
    Values parts;
    for (std::size_t i = 0; i < leaf.type.lanes * parts_per_lane(leaf.type); ++i) {
      const std::size_t below = 32 * (i % parts_per_lane(leaf.type));
      parts.push_back(b_.constant(part_type(leaf.type), leaf.attribute >> below));
    }
    return parts;
  }

  Values split_structure(const Node& node) {
    if (node.op == Op::branch) {
      return b_.branch(
          parts_of(node.operands)[0], [&] { return split_region(node.regions()[0]); },
          [&] { return split_region(node.regions()[1]); });
    }
    return b_.loop(parts_of(node.operands), [&](Node*, const Values& carried) {
      bind(node.structure->carried, carried);
      return split_region(node.body());
    });
  }

  Values split(const Node& node) {
    Values parts = parts_of(node.operands);
    const Type type = node.type;
    const std::size_t count = type.lanes * parts_per_lane(type);
    Values results;
    const auto each = [&](const std::function<Node*(std::size_t)>& part) {
      for (std::size_t i = 0; i < count; ++i) results.push_back(part(i));
      return results;
    };
    switch (node.op) {
      case Op::pack: return parts;
      case Op::splat: return each([&](std::size_t i) { return parts[i % parts.size()]; });
      case Op::extract:
        return each([&](std::size_t i) { return parts[node.attribute * count + i]; });
      case Op::select:
        return each([&](std::size_t i) {
          return b_.select(parts[i / parts_per_lane(type)], parts[type.lanes + i],
                           parts[type.lanes + count + i]);
        });
      case Op::load: {
        Node* cell = b_.make(Op::load, type, parts, node.attribute);
        return each([&](std::size_t i) { return b_.make(Op::extract, type.element(), {cell}, i); });
      }
      case Op::store:
        parts = {parts[0], b_.make(Op::pack, accessed_type(node), Operands(parts).subspan(1))};
        break;
      default: break;
    }
    if (!is_pure(node.op)) return {b_.make(node.op, type, parts, node.attribute)};
    if (type.is_vector()) internal_error("a shader computes with a vector");
    if (info(node.op).signature == Signature::conversion) return convert(node, parts);
    if (node.operand(0)->type != i64) return {b_.make(node.op, type, parts, node.attribute)};
    const Pair x{parts.at(0), parts.at(1)};
    const Pair y{parts.at(2), parts.at(3)};
    if (is_comparison(node.op)) return {pairs_.compare(node.op, x, y)};
    return halves(pairs_.compute(node.op, x, y));
  }

  static Values halves(Pair pair) { return {pair.low, pair.high}; }

  Values convert(const Node& node, const Values& parts) {
    const Op op = node.op;
    const Type from = node.operand(0)->type;
    const Type to = node.type;
    if (op == Op::trunc) return {b_.binary(Op::bit_and, parts[0], to.mask())};
    if (op == Op::zext || op == Op::sext) {
      Node* word = b_.make(Op::zext, i32, {parts[0]});
      if (const unsigned spare = 32 - from.bits(); op == Op::sext) {
        word = b_.binary(Op::ashr, b_.binary(Op::shl, word, spare), spare);
      }
      if (to == i64) return halves(pairs_.extended(word, op == Op::sext));
      return {b_.binary(Op::bit_and, word, to.mask())};
    }
    if (from == i64) return {pairs_.to_float({parts[0], parts[1]}, op == Op::signed_to_float)};
    if (to == i64) return halves(pairs_.from_float(parts[0], op == Op::float_to_signed));
    return {b_.make(op, part_type(to), parts)};
  }

  Builder& b_;
  Pairs pairs_;
  /// By node id: lane after lane, each with its low half first.
  std::vector<Values> parts_;
};

}  // namespace

Function fit_widths(const Function& kernel) {
  Function function(kernel.interface);
  Builder builder(function);
  Splitting(kernel, builder).split_region(kernel.body());
  return function;
}

}  // namespace tessel::lower::shader
