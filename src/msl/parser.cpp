#include "msl/parser.hpp"

#include <unordered_set>

#include <fmt/core.h>

#include "msl/constants.hpp"

namespace tessel::msl {
namespace {

/// Keywords that must not pass for a name, and macros whose value an edit would change.
bool is_reserved(std::string_view word) {
  static const std::unordered_set<std::string_view> reserved = {
      "alignas", "asm",      "break",     "case",     "class",  "continue", "decltype", "default",
      "delete",  "do",       "else",      "enum",     "extern", "for",      "goto",     "if",
      "new",     "operator", "namespace", "return",   "struct", "switch",   "template", "this",
      "throw",   "try",      "typedef",   "typename", "union",  "using",    "while",    "__LINE__"};
  return reserved.contains(word);
}

[[noreturn]] void refuse_depth(const Token& where) {
  refuse(where, "cannot parse: the text nests too deeply here");
}

}  // namespace

void parse(const Tokens& tokens, Shader& shader) { Parser(tokens, shader).file(); }

Parser::Level::Level(Parser& parser) : depth_(parser.depth_) {
  if (++depth_ > max_nesting) refuse_depth(*parser.at_);
}

const Token& Parser::peek(std::size_t ahead) const {
  const Token* token = at_;
  for (; ahead > 0 && token->kind != TokenKind::end; --ahead) ++token;
  return *token;
}

bool Parser::accept(std::string_view spelling) {
  if (!at_->is(spelling)) return false;
  ++at_;
  return true;
}

void Parser::expect(std::string_view spelling) {
  if (!accept(spelling)) unexpected(fmt::format("'{}'", spelling));
}

const Token& Parser::identifier() {
  if (at_->kind != TokenKind::word) unexpected("a name");
  if (is_reserved(at_->text)) {
    refuse(*at_, fmt::format("cannot parse: '{}' is not supported here", at_->text));
  }
  return *at_++;
}

void Parser::unexpected(std::string_view wanted) const {
  std::string found = fmt::format("'{:.40}'", at_->text);
  if (at_->kind == TokenKind::end) found = "the end of the file";
  if (at_->kind == TokenKind::unroll) found = "'#pragma'";
  refuse(*at_, fmt::format("cannot parse: expected {}, but found {}", wanted, found));
}

Node* Parser::make(Kind kind, const Token* first, std::string_view text, const Nodes& children,
                   const Type* type) {
  Node& node = shader_.nodes.emplace_back();
  node.kind = kind;
  node.text = text;
  node.first = first;
  node.last = at_ - 1;
  node.type = type;
  if (!children.empty()) {
    auto* list =
        std::pmr::polymorphic_allocator<const Node*>(&shader_.arena).allocate(children.size());
    node.children = {list, std::uninitialized_copy(children.begin(), children.end(), list)};
  }
  for (Node* child : children) {
    child->parent = &node;
    node.height = std::max(node.height, child->height + 1);
  }
  if (node.height > max_height) refuse_depth(*node.last);
  node.constant = fold(node);
  return &node;
}

Symbol& Parser::declare(Symbol::Role role, const Token& name, Type type) {
  Symbol& symbol = shader_.symbols.emplace_back();
  symbol.role = role;
  symbol.name = &name;
  symbol.type = std::move(type);
  scopes_.declare(symbol);
  return symbol;
}

}  // namespace tessel::msl
