// Statements, and the scopes that they open.
#include "msl/parser.hpp"

namespace tessel::msl {

Node* Parser::nothing() { return make(Kind::empty, at_, ""); }

Node* Parser::statement() {
  const Level level(*this);
  if (at_->kind == TokenKind::unroll && (peek(1).is("for") || peek(1).is("while"))) ++at_;
  const Token* first = at_;
  if (at_->is("{")) {
    scopes_.open();
    Node* node = block();
    scopes_.close();
    return node;
  }
  if (at_->is("if")) return branch();
  if (is_one_of(at_->text, {"for", "while", "do"})) return loop();
  if (is_one_of(at_->text, {"break", "continue", "return"})) return jump();
  if (accept("switch")) return make(Kind::selection, first, "", {condition(), scoped_statement()});
  if (accept("case") || accept("default")) {
    const Nodes value = first->is("case") ? Nodes{binary(1)} : Nodes();
    expect(":");
    return make(Kind::label, first, first->text, value);
  }
  return simple_statement();
}

Node* Parser::scoped_statement() {
  // A label is read as a statement of its own, which is right only in a block.
  if (at_->is("case") || at_->is("default")) unexpected("a statement");
  scopes_.open();
  Node* node = at_->is("{") ? block() : statement();
  scopes_.close();
  return node;
}

Node* Parser::simple_statement() {
  const Token* first = at_;
  if (accept(";")) return make(Kind::empty, first, "");
  if (starts_declaration()) return declaration(first, base_type());
  Node* value = expression();
  expect(";");
  return make(Kind::expression, first, "", {value});
}

Node* Parser::block() {
  const Token* first = at_;
  expect("{");
  Nodes statements;
  while (!accept("}")) {
    if (at_->kind == TokenKind::end) unexpected("'}'");
    statements.push_back(statement());
  }
  return make(Kind::block, first, "", statements);
}

Node* Parser::condition() {
  expect("(");
  Node* value = expression();
  expect(")");
  return value;
}

Node* Parser::branch() {
  const Token* first = at_++;
  return make(Kind::branch, first, "",
              {condition(), scoped_statement(), accept("else") ? scoped_statement() : nothing()});
}

Node* Parser::loop() {
  const Token* first = at_++;
  if (first->is("while")) {
    return make(Kind::loop, first, "while",
                {nothing(), condition(), nothing(), scoped_statement()});
  }
  if (first->is("do")) {
    Node* body = scoped_statement();
    expect("while");
    Node* test = condition();
    expect(";");
    return make(Kind::loop, first, "do", {nothing(), test, nothing(), body});
  }
  // The header and the body share a scope.
  scopes_.open();
  expect("(");
  Node* start = simple_statement();
  Node* test = at_->is(";") ? nothing() : expression();
  expect(";");
  Node* increment = at_->is(")") ? nothing() : expression();
  expect(")");
  Node* body = at_->is("{") ? block() : scoped_statement();
  scopes_.close();
  return make(Kind::loop, first, "for", {start, test, increment, body});
}

Node* Parser::jump() {
  const Token* first = at_++;
  const Nodes value = first->is("return") && !at_->is(";") ? Nodes{expression()} : Nodes();
  expect(";");
  return make(Kind::jump, first, first->text, value, result_);
}

}  // namespace tessel::msl
