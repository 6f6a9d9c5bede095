#include "msl/uses.hpp"

#include "msl/types.hpp"

namespace tessel::msl {
namespace {

/// Of Metal's functions, only those listed are trusted to leave an integer or a pointer alone.
bool takes_value(const Node& callee, std::size_t position) {
  if (callee.kind != Kind::name) return false;
  if (const Symbol* function = callee.symbol) {
    return position < function->takes_reference.size() && !function->takes_reference[position];
  }
  return callee.text.starts_with("simd_") || callee.text.starts_with("quad_") ||
         callee.text.starts_with("atomic_") ||
         is_one_of(callee.text, {"abs", "absdiff", "as_type", "clamp", "clz", "ctz", "extract_bits",
                                 "insert_bits", "max", "min", "mulhi", "popcount", "reverse_bits",
                                 "rotate", "select", "simdgroup_load", "simdgroup_store"});
}

/// Whether the parent of an lvalue names the same object, or a part of it.
bool passes_on(const Node& node, bool has_elements) {
  const Node& parent = *node.parent;
  const bool is_first = parent.children[0] == &node;
  switch (parent.kind) {
    case Kind::group:
    case Kind::braces: return true;
    case Kind::conditional: return !is_first;
    case Kind::binary: return parent.text == "," && !is_first;
    case Kind::member: return parent.text == ".";
    case Kind::subscript: return is_first && has_elements;
    default: return false;
  }
}

/// What the parent of an lvalue does with it.
Access direct_access(const Node& node) {
  const Node& parent = *node.parent;
  const bool is_first = parent.children[0] == &node;
  const auto escapes_if = [](bool condition) { return condition ? Access::escape : Access::read; };
  switch (parent.kind) {
    case Kind::assignment: return is_first ? Access::write : Access::read;
    case Kind::postfix: return Access::write;
    case Kind::prefix:
      return is_one_of(parent.text, {"++", "--"}) ? Access::write : escapes_if(parent.text == "&");
    case Kind::cast:
    case Kind::jump: return escapes_if(may_be_reference(*parent.type));
    case Kind::variable: return escapes_if(may_be_reference(parent.symbol->type));
    case Kind::call:
      return escapes_if(is_first || !takes_value(parent[0], argument_position(node)));
    default: return Access::read;
  }
}

}  // namespace

Access access_of(const Node& object, bool has_elements) {
  const Node* node = &object;
  while (node->parent != nullptr && passes_on(*node, has_elements)) node = node->parent;
  if (node->parent == nullptr) return Access::read;
  const Access access = direct_access(*node);
  // An assignment is an lvalue too, as in `(i = 0)++`.
  if (access != Access::write || access_of(*node->parent, has_elements) == Access::read) {
    return access;
  }
  return Access::escape;
}

std::span<const Node* const> History::writes_between(const Token* first, const Token* last) const {
  const auto begin = std::ranges::lower_bound(writes, first, {}, &Node::first);
  return {begin, std::ranges::upper_bound(begin, writes.end(), last, {}, &Node::first)};
}

const History& Uses::of(const Symbol& variable) {
  const auto [found, is_new] = histories_.try_emplace(&variable);
  History& history = found->second;
  if (!is_new) return history;
  for (const Node* mention : variable.mentions) {
    const Access access = access_of(*mention, variable.type.pointers == 0);
    if (access == Access::write) history.writes.push_back(mention);
    if (access == Access::escape && history.escape == nullptr) history.escape = mention;
  }
  return history;
}

}  // namespace tessel::msl
