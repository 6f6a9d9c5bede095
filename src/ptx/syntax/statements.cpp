// Lists of statements, instructions and labels, and recovery from errors.
#include <fmt/format.h>

#include <algorithm>

#include "ptx/syntax/parser.hpp"

namespace tessel::ptx {

using namespace std::string_view_literals;

Parsed parse(std::string text, std::string name) {
  auto source = std::make_shared<const Source>(std::move(text), std::move(name));
  Parser parser(source->text());
  std::vector<Statement> statements = parser.module();
  return {{std::move(statements), std::move(source)}, std::move(parser.errors)};
}

void Parser::report(Span span, std::string message) {
  if (has_given_up_) return;
  errors.push_back({span, std::move(message)});
  has_given_up_ = errors.size() >= max_errors || at(TokenKind::end);
}

void Parser::fail(Span span, std::string message) {
  report(span, std::move(message));
  throw Abandoned();
}

void Parser::expected(std::string_view what) {
  const Span span = lexer_.span_of(token_);
  if (at(TokenKind::stray)) {
    report(span, fmt::format("unexpected byte 0x{:02X}; outside comments and strings, PTX is ASCII "
                             "text, not binary or UTF-16",
                             static_cast<unsigned char>(token_.text[0])));
    has_given_up_ = true;
    throw Abandoned();
  }
  if (at(TokenKind::unterminated)) {
    fail(span, token_.text[0] == '"' ? "this string has no end" : "this comment has no end");
  }
  const Span after_previous = {previous_end_, previous_end_};
  if (at(TokenKind::end)) fail(after_previous, fmt::format("expected {}, but the text ends", what));
  fail(what == "';'" && token_.line_breaks > 0 ? after_previous : span,
       fmt::format(
           "expected {}, but found {}", what,
           at(TokenKind::string) ? "a string" : fmt::format("'{}'", token_.text.substr(0, 60))));
}

void Parser::limit_nesting(unsigned levels) {
  if (levels <= max_nesting) return;
  report(lexer_.span_of(token_),
         fmt::format("scopes and expressions may nest only {} levels deep", max_nesting));
  has_given_up_ = true;
  throw Abandoned();
}

/// Skips to where the next statement is likely to begin.
void Parser::recover(std::uint32_t begin, Place place) {
  names_sections_ = false;
  if (here() == begin && accept(';')) return;
  if (here() == begin) take();
  while (!has_given_up_ && !at(TokenKind::end) && !accept(';')) {
    const bool starts_line = token_.line_breaks > 0;
    if (starts_line && (at('{') || at('}'))) return;
    if (starts_line && place != Place::module && !at(TokenKind::symbol)) return;
    if (starts_line && (at(".visible") || at(".entry") || at(".func") || at(".extern") ||
                        at(".target") || at(".address_size"))) {
      return;
    }
    // The body of a function whose header is wrong is read as a block.
    if (take().text == ")" && at('{')) return;
  }
}

void Parser::keep_comments(std::vector<Statement>& list, std::uint32_t before, bool are_inside) {
  for (auto& pending = lexer_.comments; !pending.empty(); pending.pop_front()) {
    const Token& comment = pending.front();
    const Span span = lexer_.span_of(comment);
    if (span.begin >= before) break;
    const bool is_trailing = !are_inside && comment.line_breaks == 0 && previous_end_ != 0;
    list.push_back(
        {{Comment{comment.text, is_trailing}, span}, !are_inside && comment.line_breaks > 1});
  }
}

std::vector<Statement> Parser::statements(Place place, const Observer& observer) {
  std::vector<Statement> list = std::move(spare_statements_);
  if (place == Place::block && list.capacity() == 0) list.reserve(lexer_.guess_statements());
  while (!has_given_up_) {
    const std::uint32_t begin = here();
    if (!lexer_.comments.empty()) keep_comments(list, begin, false);
    if (at(TokenKind::end) || (at('}') && place != Place::module)) break;
    const std::size_t first = list.size();
    const bool follows_blank_line = token_.line_breaks > 1;
    try {
      add_statement(place, list);
      list.back().span = since(begin);
      if (!lexer_.comments.empty()) {
        const auto added = std::ssize(list);
        keep_comments(list, previous_end_, true);
        std::rotate(list.begin() + added - 1, list.begin() + added, list.end());
      }
      list[first].follows_blank_line = follows_blank_line;
      if (observer) observer(list.back());
      if (is_transient_ && place == Place::section) list.clear();
    } catch (const Abandoned&) {
      list.resize(first);
      recover(begin, place);
    }
  }
  if (!is_transient_ && list.size() < long_list) list.shrink_to_fit();
  return list;
}

std::vector<Statement> Parser::braced(Place place) {
  const Level level(*this);
  const Span open = lexer_.span_of(token_);
  expect('{');
  std::vector<Statement> list = statements(place);
  if (!accept('}')) report(open, "the text ends before this '{' is closed");
  return list;
}

/// The comments in the header of a function go before it.
void Parser::add_statement(Place place, std::vector<Statement>& list) {
  const std::uint32_t begin = here();
  if (place == Place::section && at(TokenKind::dotted)) {
    list.push_back({{Box(data())}});
  } else if (place == Place::section) {
    list.push_back({{Label{name("data or a label")}}});
    expect(':');
  } else if (at(TokenKind::word)) {
    const Token word = take();
    if (accept(':')) return list.push_back(labelled(word));
    add_instruction(word, list);
  } else if (at(TokenKind::dotted)) {
    list.push_back(directive_statement(list));
  } else if (at('{')) {
    list.push_back({{Box(Block{braced(Place::block)})}});
  } else {
    if (!accept('@')) expected("an instruction, a label or a directive");
    const bool is_negated = accept('!');
    Guard guard = {name("a predicate"), is_negated, since(begin)};
    if (!at(TokenKind::word)) expected("an instruction");
    add_instruction(take(), list).guard = std::move(guard);
  }
}

Statement Parser::labelled(const Token& label) {
  if (label.text.find('.') != std::string_view::npos) {
    fail(lexer_.span_of(label), "a label cannot have a dot in it");
  }
  if (accept(".callprototype"sv)) {
    CallPrototype prototype = {label.text, {}};
    if (at('(')) prototype.signature.results = parameters();
    name("'_'");
    if (at('(')) prototype.signature.parameters = parameters();
    prototype.signature.directives = header_directives();
    expect(';');
    return {{Box(std::move(prototype))}};
  }
  if (!at(".branchtargets") && !at(".calltargets")) return {{Label{label.text}}};
  TargetList list = {label.text, take().text == ".calltargets"};
  do {
    list.targets.push_back(variable());
  } while (accept(','));
  expect(';');
  return {{Box(std::move(list))}};
}

Instruction& Parser::add_instruction(const Token& opcode, std::vector<Statement>& list) {
  Instruction& parsed = *list.emplace_back().as<Instruction>();
  // The new name is empty, so it can be built over where it stands.
  std::construct_at(&parsed.opcode, opcode.text);
  if (at(TokenKind::dotted)) parsed.opcode = joined(opcode);
  if (!at(';')) add_expressions(parsed.operands);
  expect(';');
  return parsed;
}

/// A word, with the modifiers or selectors that stand apart from it.
Name Parser::joined(const Token& word) {
  if (!at(TokenKind::dotted) || names_sections_) return word.text;
  std::string text(word.text);
  while (at(TokenKind::dotted)) text += take().text;
  return text;
}

Name Parser::name(std::string_view what) {
  if (!at(TokenKind::word) || token_.text.find('.') != std::string_view::npos) expected(what);
  return take().text;
}

}  // namespace tessel::ptx
