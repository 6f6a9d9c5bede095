#include "msl/tree.hpp"

#include "msl/refusal.hpp"

namespace tessel::msl {

void refuse(const Token& where, const std::string& reason) { throw Refusal(where.begin, reason); }
void refuse(const Node& where, const std::string& reason) { refuse(*where.first, reason); }

const Node& bare(const Node& node) {
  const Node* at = &node;
  while (at->kind == Kind::group) at = at->children[0];
  return *at;
}

const Node& wrapped(const Node& node) {
  const Node* at = &node;
  while (at->parent != nullptr && at->parent->kind == Kind::group) at = at->parent;
  return *at;
}

const Node& user_of(const Node& node) {
  static const Node none;
  const Node* parent = wrapped(node).parent;
  return parent != nullptr ? *parent : none;
}

const Symbol* variable_of(const Node& node) {
  const Node& name = bare(node);
  const bool is_variable = name.kind == Kind::name && name.symbol != nullptr &&
                           name.symbol->role == Symbol::Role::variable;
  return is_variable ? name.symbol : nullptr;
}

const Node* enclosing(const Node& node, Kind kind) {
  const Node* at = node.parent;
  while (at != nullptr && at->kind != kind) at = at->parent;
  return at;
}

const Node* statement_of(const Node& node) {
  const Node* up = node.parent;
  if (up == nullptr) return nullptr;
  if (up->kind == Kind::group || up->is(Kind::binary, ",")) return statement_of(*up);
  if (up->kind == Kind::loop && up->children[2] == &node) return &node;
  return up->kind == Kind::expression || up->kind == Kind::declaration ? up : nullptr;
}

std::size_t argument_position(const Node& argument) {
  const std::span all = argument.parent->children;
  const auto found = std::ranges::lower_bound(all, argument.first, {}, &Node::first);
  return static_cast<std::size_t>(found - all.begin()) - 1;
}

std::string spell(const Token* first, const Token* last) {
  std::string text;
  for (const Token* token = first; token <= last; ++token) {
    if (token != first && token->follows_space) text += ' ';
    text += token->text;
  }
  return text;
}

std::string quote(const Node& node) {
  constexpr std::ptrdiff_t most_tokens = 12;
  if (node.last - node.first < most_tokens) return "'" + spell(node.first, node.last) + "'";
  return "'" + spell(node.first, node.first + most_tokens - 1) + "...'";
}

}  // namespace tessel::msl
