#include "msl/marks.hpp"

namespace tessel::msl {

Marks find_marks(const Tokens& tokens) {
  Marks marks;
  bool is_in_attribute = false;
  for (const Token* token = tokens.all().data(); token->kind != TokenKind::end; ++token) {
    if (token->kind == TokenKind::pragma || token->kind == TokenKind::unroll) {
      marks.pragmas.push_back(token);
    }
    if (token->is("[") && token[1].is("[")) is_in_attribute = true;
    if (token->is("]")) is_in_attribute = false;
    if (is_in_attribute && token->is("threadgroup")) marks.slots.push_back(token);
  }
  return marks;
}

}  // namespace tessel::msl
