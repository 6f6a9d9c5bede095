#include "ir/verify.hpp"

#include <algorithm>

#include "ir/print.hpp"
#include "support/failure.hpp"

namespace tessel::ir {
namespace {

bool is_word(Type type) { return type.element() == i32 || type.element() == i64; }
bool is_storable(Type type) { return type.bits() >= 8 && !type.is_address(); }

bool converts(Op op, Type to, Type from) {
  if (op != Op::bitcast && to.lanes != from.lanes) return false;
  const bool integers = to.is_integer() && from.is_integer();
  switch (op) {
    case Op::zext: return integers && to.bits() > from.bits();
    case Op::sext: return integers && to.bits() > from.bits() && from.element() != i1;
    case Op::trunc: return integers && to.bits() < from.bits() && to.element() != i1;
    case Op::fconvert: return to.is_float() && from.is_float();
    case Op::signed_to_float:
    case Op::unsigned_to_float: return to.is_float() && is_word(from);
    case Op::float_to_signed:
    case Op::float_to_unsigned: return is_word(to) && from.is_float();
    default: return is_storable(to) && is_storable(from) && to.bytes() == from.bytes();
  }
}

bool rearranges(Op op, Type type, Type a, Type b) {
  switch (op) {
    case Op::splat: return type.is_vector() && a == type.element();
    case Op::concatenate: return a.scalar == b.scalar && type == a.with_lanes(a.lanes + b.lanes);
    case Op::permute: return a.scalar == type.scalar && b == i32.with_lanes(type.lanes);
    case Op::compress: return is_storable(type) && a == type && b == i1.with_lanes(type.lanes);
    case Op::mask_to_bits: return type == i64 && a.element() == i1 && a.lanes <= 64;
    default: return a == i64 && type.element() == i1 && type.lanes <= 64;
  }
}

bool is_well_typed(const Node& node) {
  const Type type = node.type;
  const auto of = [&](std::size_t i) {
    return i < node.operands.size() ? node.operand(i)->type : none;
  };
  const auto takes = [&](std::initializer_list<Type> types) {
    return std::ranges::equal(node.operands, types, {}, &Node::type);
  };
  const auto rest_are = [&](std::size_t first, const auto& accepted) {
    return std::ranges::all_of(node.operands.subspan(first), accepted, &Node::type);
  };
  const Type address = of(0).is_address() ? of(0) : Type::address_in(0);
  const Type mask = i1.with_lanes(type.lanes);
  if (is_masked_access(node.op)) {
    const Type value = accessed_type(node);
    const Type lanes_set = i1.with_lanes(value.lanes);
    return is_storable(value) && (takes({address, value, lanes_set}) ||
                                  takes({address, value, lanes_set, i32.with_lanes(value.lanes)}));
  }
  switch (info(node.op).signature) {
    case Signature::integer3: return type.element() == i32 && takes({type, type, type});
    case Signature::saturating:
      return type.is_integer() && is_storable(type) && takes({type, type});
    case Signature::rearranging: return rearranges(node.op, type, of(0), of(1));
    case Signature::integer1: return is_word(type) && takes({type});
    case Signature::integer2: return is_word(type) && takes({type, type});
    case Signature::bitwise: return (is_word(type) || type == mask) && takes({type, type});
    case Signature::integer_test:
      return type == i1.with_lanes(of(0).lanes) && is_word(of(0)) && takes({of(0), of(0)});
    case Signature::float_test:
      return type == i1.with_lanes(of(0).lanes) && of(0).is_float() && takes({of(0), of(0)});
    case Signature::float1: return type.is_float() && takes({type});
    case Signature::float2: return type.is_float() && takes({type, type});
    case Signature::float3: return type.is_float() && takes({type, type, type});
    case Signature::float_integer:
      return type.is_float() && takes({type, i32.with_lanes(type.lanes)});
    case Signature::conversion: return takes({of(0)}) && converts(node.op, type, of(0));
    case Signature::selection: return takes({mask, type, type});
    case Signature::packing:
      return node.operands.size() == type.lanes &&
             rest_are(0, [&](Type part) { return part == Type(type.scalar); });
    case Signature::extraction: return type == Type(of(0).scalar) && node.attribute < of(0).lanes;
    case Signature::indexing: return type == address && is_word(of(1)) && takes({address, of(1)});
    case Signature::same1: return takes({type});
    case Signature::address_test: return type == i32 && takes({address});
    case Signature::loading: return is_storable(type) && takes({address});
    case Signature::storing: return is_storable(of(1)) && takes({address, of(1)});
    case Signature::updating: return type.bits() >= 32 && takes({address, type});
    case Signature::exchanging: return is_word(type) && takes({address, type, type});
    case Signature::statement: return type == none && takes({});
    case Signature::voting: return is_word(type) && takes({i1});
    case Signature::shuffling: return type.bits() >= 32 && takes({type, i32});
    case Signature::testing:
      return of(0) == i1 && node.operands.size() <= 5 && rest_are(1, is_word);
    case Signature::reporting:
      return rest_are(0, [&](Type part) { return part == (node.op == Op::print ? i64 : i32); });
    case Signature::native: return true;
    case Signature::leaf: return false;
    case Signature::structure:
      return node.op == Op::loop || (node.op <= Op::break_if && of(0) == i1);
  }
  return false;
}

bool same_types(Operands a, Operands b) {
  return std::ranges::equal(a, b, {}, &Node::type, &Node::type);
}

class Verifier {
 public:
  explicit Verifier(const Function& function)
      : function_(function), visible_(function.node_count()) {}

  void check_region(const Region& region, const Node* owner) {
    const std::size_t outer = defined_.size();
    if (owner != nullptr && owner->op == Op::loop) {
      for (const Node* carried : owner->structure->carried) define(carried);
      if (owner->is_counted_loop()) define(owner->structure->index);
    }
    for (const Node* node : region.nodes) check_node(*node, owner);
    if (owner != nullptr) {
      check_visible(region.yields, *owner);
      require(same_types(region.yields, owner->structure->results), *owner, "yields other types");
    }
    for (; defined_.size() > outer; defined_.pop_back()) visible_[defined_.back()->id] = false;
  }

 private:
  void require(bool holds, const Node& node, std::string_view fault) const {
    if (holds) return;
    internal_error(fmt::format("invalid IR: a {} of type {} {}, in\n{}", info(node.op).name,
                               to_string(node.type), fault, to_string(function_)));
  }

  void define(const Node* node) {
    visible_[node->id] = true;
    defined_.push_back(node);
  }

  void check_visible(Operands values, const Node& user) const {
    for (const Node* value : values) {
      require(value->id < visible_.size() && (is_leaf(value->op) || visible_[value->id]), user,
              "uses a value that is not visible");
    }
  }

  void check_loop(const Node& loop) const {
    const Structure& structure = *loop.structure;
    require(loop.operands.size() == structure.carried.size() + (loop.is_counted_loop() ? 4 : 0) &&
                same_types(loop.initial_values(), structure.carried) &&
                same_types(structure.carried, structure.results),
            loop, "carries other types than it starts with");
    if (!loop.is_counted_loop()) return;
    const auto [begin, end, stride, descending] = loop.bounds();
    const Type type = structure.index->type;
    require(is_word(type) && begin->type == type && end->type == type && stride->type == type &&
                descending->type == i1,
            loop, "has bounds of the wrong types");
  }

  void check_node(const Node& node, const Node* owner) {
    check_visible(node.operands, node);
    require(is_well_typed(node), node, "is ill typed");
    if (node.op == Op::loop) check_loop(node);
    if (node.op == Op::break_if) {
      require(owner != nullptr && owner->op == Op::loop &&
                  same_types(node.operands.subspan(1), owner->structure->results),
              node, "does not match a loop directly around it");
    }
    for (const Region& region : node.regions()) check_region(region, &node);
    if (node.structure == nullptr) return define(&node);
    for (const Node* result : node.structure->results) define(result);
  }

  const Function& function_;
  std::vector<bool> visible_;
  std::vector<const Node*> defined_;
};

}  // namespace

void verify(const Function& function) { Verifier(function).check_region(function.body(), nullptr); }

}  // namespace tessel::ir
