// Expressions, by precedence climbing.
#include "msl/constants.hpp"
#include "msl/parser.hpp"

namespace tessel::msl {
namespace {

/// Zero if it is not a binary operator.
int precedence(std::string_view operation) {
  static const std::unordered_map<std::string_view, int> table = {
      {"||", 1}, {"&&", 2}, {"|", 3}, {"^", 4},  {"&", 5},  {"==", 6},
      {"!=", 6}, {"<", 7},  {">", 7}, {"<=", 7}, {">=", 7}, {"<<", 8},
      {">>", 8}, {"+", 9},  {"-", 9}, {"*", 10}, {"/", 10}, {"%", 10}};
  const auto found = table.find(operation);
  return found == table.end() ? 0 : found->second;
}

/// Metal's constants, such as `FLT_MAX`, are in capitals, and its templates are not.
bool is_in_capitals(std::string_view name) {
  return std::ranges::none_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
}

}  // namespace

std::string_view Parser::next_operator() const {
  if (!at_->is(">")) return at_->text;
  const auto joins = [&](std::size_t ahead, std::string_view spelling) {
    return peek(ahead).is(spelling) && !peek(ahead).follows_space;
  };
  if (joins(1, ">")) return joins(2, "=") ? ">>=" : ">>";
  return joins(1, "=") ? ">=" : ">";
}

std::string_view Parser::take_operator() {
  const std::string_view operation = next_operator();
  at_ += operation.starts_with('>') ? operation.size() : 1;
  return operation;
}

Node* Parser::expression() {
  Node* left = assignment();
  while (accept(",")) left = make(Kind::binary, left->first, ",", {left, assignment()});
  return left;
}

Node* Parser::assignment() {
  const Level level(*this);
  if (const Token* first = at_; accept("{")) return make(Kind::braces, first, "", list("}"));
  Node* left = binary(1);
  if (accept("?")) {
    Node* then = expression();
    expect(":");
    return make(Kind::conditional, left->first, "?", {left, then, assignment()});
  }
  if (!next_operator().ends_with('=')) return left;
  const std::string_view operation = take_operator();
  return make(Kind::assignment, left->first, operation, {left, assignment()});
}

Node* Parser::binary(int weakest) {
  Node* left = unary();
  while (precedence(next_operator()) >= weakest) {
    const std::string_view operation = take_operator();
    left = make(Kind::binary, left->first, operation, {left, binary(precedence(operation) + 1)});
  }
  return left;
}

Node* Parser::unary() {
  const Token* first = at_;
  if (is_one_of(at_->text, {"+", "-", "!", "~", "*", "&", "++", "--"})) {
    const Level level(*this);
    ++at_;
    return make(Kind::prefix, first, first->text, {unary()});
  }
  const bool is_size = accept("sizeof");
  if (!starts_cast()) {
    Node* operand = postfix(primary());
    return is_size ? make(Kind::prefix, first, "sizeof", {operand}) : operand;
  }
  const Level level(*this);
  ++at_;
  const Type* type = whole_type();
  expect(")");
  return is_size ? make(Kind::type, first, "sizeof", {}, type)
                 : make(Kind::cast, first, "", {unary()}, type);
}

Node* Parser::postfix(Node* operand) {
  const Token* first = operand->first;
  while (true) {
    const std::string_view operation = at_->text;
    if (accept("(")) {
      operand = make(Kind::call, first, "", list(")", {operand}));
    } else if (at_->is("[") && !peek(1).is("[")) {
      ++at_;
      Node* index = expression();
      expect("]");
      operand = make(Kind::subscript, first, "", {operand, index});
    } else if (accept(".") || accept("->")) {
      identifier();
      operand = make(Kind::member, first, operation, {operand});
    } else if (accept("++") || accept("--")) {
      operand = make(Kind::postfix, first, operation, {operand});
    } else {
      return operand;
    }
  }
}

Node* Parser::primary() {
  const Token* first = at_;
  if (at_->kind == TokenKind::number || at_->kind == TokenKind::quoted || at_->is("true") ||
      at_->is("false")) {
    ++at_;
    return make(Kind::literal, first, first->text);
  }
  if (accept("(")) {
    Node* inner = expression();
    expect(")");
    return make(Kind::group, first, "", {inner});
  }
  if (accept("static_cast") || accept("reinterpret_cast") || accept("const_cast")) {
    expect("<");
    const Type* type = whole_type();
    expect(">");
    expect("(");
    Node* operand = expression();
    expect(")");
    return make(Kind::cast, first, "", {operand}, type);
  }
  if (starts_type(at_)) {
    const Type* type = &shader_.types.emplace_back(base_type());
    const bool has_braces = accept("{");
    if (!has_braces) expect("(");
    return make(Kind::cast, first, "", list(has_braces ? "}" : ")"), type);
  }
  if (at_->kind != TokenKind::word) unexpected("an expression");
  return name();
}

Node* Parser::name() {
  const Token* first = at_;
  const Token* word = &identifier();
  while (accept("::")) word = &identifier();
  Symbol* symbol = word == first ? scopes_.find(word->text) : nullptr;
  const bool may_be_template =
      symbol == nullptr ? !is_in_capitals(word->text) : symbol->role == Symbol::Role::function;
  Node* node = make(Kind::name, first, word->text,
                    may_be_template && at_->is("<") ? template_arguments() : Nodes());
  if (symbol != nullptr) {
    node->symbol = symbol;
    node->constant = fold(*node);
    symbol->mentions.push_back(node);
  }
  return node;
}

Parser::Nodes Parser::list(std::string_view close, Nodes items) {
  while (!accept(close)) {
    items.push_back(assignment());
    if (!at_->is(close)) expect(",");
  }
  return items;
}

}  // namespace tessel::msl
