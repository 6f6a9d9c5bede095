// Operands, initialisers and literals.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "ptx/constants.hpp"
#include "ptx/syntax/operators.hpp"
#include "ptx/syntax/parser.hpp"

namespace tessel::ptx {
namespace {

using namespace std::string_view_literals;

/// As in NVIDIA's assembler, a number wraps, unless a digit follows while its top bit is set.
std::errc read_digits(std::string_view digits, unsigned radix, std::uint64_t& bits) {
  if (digits.empty()) return std::errc::invalid_argument;
  for (const char c : digits) {
    const auto digit = static_cast<unsigned>(c <= '9' ? c - '0' : (c | 0x20) - 'a' + 10);
    if (digit >= radix) return std::errc::invalid_argument;
    if (bits >> 63 != 0) return std::errc::result_out_of_range;
    bits = bits * radix + digit;
  }
  return {};
}

std::errc read_number(std::string_view text, Expression& number) {
  // Most are short decimal integers.
  if (std::uint64_t bits = 0;
      (text[0] != '0' || text.size() == 1) && read_digits(text, 10, bits) == std::errc()) {
    number.node.emplace<Integer>(Integer{bits, bits >> 63 != 0});
    return {};
  }
  const char prefix = text.size() > 1 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
  if (prefix == 'f' || prefix == 'd') {
    if (text.size() != (prefix == 'f' ? 10 : 18)) return std::errc::invalid_argument;
    const auto form = prefix == 'f' ? Float::Form::hex_single : Float::Form::hex_double;
    return read_digits(text.substr(2), 16, number.node.emplace<Float>(Float{0, form}).bits);
  }
  if (prefix != 'x' &&
      std::ranges::any_of(text, [](char c) { return c == '.' || (c | 0x20) == 'e'; })) {
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    number.node = Float{std::bit_cast<std::uint64_t>(value)};
    return end == text.data() + text.size() ? error : std::errc::invalid_argument;
  }
  Integer& integer = number.node.emplace<Integer>();
  integer.is_unsigned = text.ends_with('U');
  if (integer.is_unsigned) text.remove_suffix(1);
  integer.radix = prefix == 'x' ? 16 : prefix == 'b' ? 2 : prefix != 0 && text.size() > 1 ? 8 : 10;
  if (prefix == 'x' || prefix == 'b') text.remove_prefix(2);
  const std::errc error = read_digits(text, integer.radix, integer.bits);
  integer.is_unsigned |= integer.bits >> 63 != 0;
  return error;
}

[[gnu::flatten]] void add_identifier(std::vector<Expression>& list, std::string_view name,
                                     Span span) {
  Expression& item = list.emplace_back();
  std::construct_at(&item.as<Identifier>()->name, name);
  item.span = span;
}

}  // namespace

template <Node T>
Expression Parser::branch(T node, std::uint32_t begin, unsigned tallest_child) {
  height_ = tallest_child + 1;
  limit_nesting(height_);
  return {{Box(std::move(node)), since(begin)}};
}

/// Takes the operators that bind at least as tightly as `precedence`.
Expression Parser::expression(int precedence) {
  const std::uint32_t begin = here();
  Expression left = unary();
  while (at(TokenKind::symbol) && !at(',') && !at(';') && !at(']') && !at('}')) {
    const Level level(*this);
    unsigned tallest = height_;
    if (precedence <= conditional_precedence && accept('?')) {
      Expression if_true = expression(conditional_precedence);
      tallest = std::max(tallest, height_);
      expect(':');
      Conditional node = {std::move(left), std::move(if_true), expression(conditional_precedence)};
      left = branch(std::move(node), begin, std::max(tallest, height_));
      continue;
    }
    const auto* row = std::ranges::find_if(binary_operators, [&](const OperatorRow& each) {
      return each.spelling.front() == token_.text.front() && at(each.spelling);
    });
    if (row == binary_operators.end() || row->precedence < precedence) break;
    take();
    const auto op = static_cast<BinaryOperator>(row - binary_operators.begin());
    Binary node = {op, std::move(left), expression(row->precedence + 1)};
    left = branch(std::move(node), begin, std::max(tallest, height_));
  }
  return left;
}

/// Constants of one kind are all right or all wrong, so past `max_errors` only their number matters
/// to the checker.
Expression Parser::initializer() {
  if (!at('{')) return expression();
  const std::uint32_t begin = here();
  const Level level(*this);
  Vector node;
  unsigned tallest = 0;
  advance();
  std::array<std::size_t, 2> seen = {};
  for (bool has_more = !at('}'); has_more; has_more = accept(',')) {
    Expression item = initializer();
    tallest = std::max(tallest, height_);
    const auto value = is_transient_ ? evaluate(item) : std::nullopt;
    if (value && ++seen.at(value->index()) > max_errors) {
      ++omissions[begin];
    } else {
      node.items.push_back(std::move(item));
    }
  }
  expect('}');
  if (!is_transient_ && node.items.size() < long_list) node.items.shrink_to_fit();
  return branch(std::move(node), begin, tallest);
}

Expression Parser::unary() {
  if (!at(TokenKind::symbol)) return primary();
  const Level level(*this);
  const std::uint32_t begin = here();
  if (accept('[')) {
    Address node = {expressions()};
    expect(']');
    node.is_unified = accept(".unified"sv);
    return branch(std::move(node), begin, height_);
  }
  if (accept('{')) {
    Vector node = {enclosed('}')};
    return branch(std::move(node), begin, height_);
  }
  if (accept('(')) return parenthesized(begin);
  const auto* row = std::ranges::find(unary_operators, token_.text);
  if (row == unary_operators.end()) expected("an operand");
  take();
  Unary node = {static_cast<UnaryOperator>(row - unary_operators.begin()), unary()};
  return branch(std::move(node), begin, height_);
}

Expression Parser::parenthesized(std::uint32_t begin) {
  if (!at(".s64") && !at(".u64")) {
    List node = {enclosed(')')};
    return branch(std::move(node), begin, height_);
  }
  const auto op = take().text == ".s64" ? UnaryOperator::to_s64 : UnaryOperator::to_u64;
  expect(')');
  Unary node = {op, unary()};
  return branch(std::move(node), begin, height_);
}

Expression Parser::primary() {
  const std::uint32_t begin = here();
  height_ = 0;
  Expression atom;
  if (at(TokenKind::word) || (at(TokenKind::dotted) && names_sections_)) {
    atom.node = Identifier{joined(take())};
    atom.span = since(begin);
  } else if (at(TokenKind::number)) {
    number(atom);
  } else {
    if (!at(TokenKind::string)) expected("an operand");
    const std::string_view quoted = take().text;
    return {{String{quoted.substr(1, quoted.size() - 2)}, since(begin)}};
  }
  if (!at('(') && !(at('[') && atom.as<Identifier>() != nullptr)) return atom;
  const Level level(*this);
  const bool is_element = take().text == "[";
  Expression inner = expression();
  expect(is_element ? ']' : ')');
  if (!is_element) return branch(Apply{std::move(atom), std::move(inner)}, begin, height_);
  return branch(Element{atom.as<Identifier>()->name, std::move(inner)}, begin, height_);
}

void Parser::number(Expression& parsed) {
  parsed.span = lexer_.span_of(token_);
  if (const std::errc error = read_number(token_.text, parsed); error != std::errc()) {
    fail(parsed.span, fmt::format("'{}' {}", token_.text.substr(0, 60),
                                  error == std::errc::invalid_argument ? "is not a number"
                                                                       : "does not fit 64 bits"));
  }
  advance();
}

std::uint64_t Parser::integer() {
  if (!at(TokenKind::number)) expected("an integer");
  Expression parsed;
  number(parsed);
  if (parsed.as<Integer>() == nullptr) fail(parsed.span, "expected an integer");
  return parsed.as<Integer>()->bits;
}

std::uint32_t Parser::small_integer() {
  const Span span = lexer_.span_of(token_);
  const std::uint64_t value = integer();
  if (value >> 32 != 0) fail(span, "this number does not fit 32 bits");
  return static_cast<std::uint32_t>(value);
}

/// From the last, so that the next block gets the lists in the order in which they lie in memory.
void Parser::recycle(Block& block) {
  for (auto& statements = block.statements; !statements.empty(); statements.pop_back()) {
    auto* instruction = statements.back().as<Instruction>();
    if (instruction == nullptr || instruction->operands.empty()) continue;
    for (Expression& operand : instruction->operands) {
      if (auto* address = operand.as<Address>())
        spare_lists_.emplace_back(std::move(address->parts)).clear();
    }
    spare_lists_.emplace_back(std::move(instruction->operands)).clear();
  }
  // Freeing a large list would make the allocator merge all its small free blocks.
  spare_statements_ = std::move(block.statements);
}

/// One or more, with commas between them.
std::vector<Expression> Parser::expressions() {
  std::vector<Expression> list;
  add_expressions(list);
  return list;
}

/// `list` is empty.
void Parser::add_expressions(std::vector<Expression>& list) {
  if (spare_lists_.empty()) {
    list.reserve(lexer_.guess_items(token_));
  } else {
    list.swap(spare_lists_.back());
    spare_lists_.pop_back();
    list.reserve(4);
  }
  unsigned tallest = 0;
  do {
    // Most items are one token, and moving a node would cost more than reading it.
    while (at(TokenKind::word) && lexer_.skip_comma()) {
      add_identifier(list, token_.text, lexer_.span_of(token_));
      previous_end_ = lexer_.span_of(token_).end + 1;
      lexer_.read(token_);
    }
    if (at(TokenKind::word) && lexer_.ends_item()) {
      add_identifier(list, token_.text, lexer_.span_of(token_));
      advance();
    } else if (at(TokenKind::number) && lexer_.ends_item()) {
      number(list.emplace_back());
    } else {
      list.push_back(expression());
      tallest = std::max(tallest, height_);
    }
  } while (accept(','));
  height_ = tallest;
}

/// Any number, and the bracket that closes them.
std::vector<Expression> Parser::enclosed(char close) {
  height_ = 0;
  if (accept(close)) return {};
  std::vector<Expression> list = expressions();
  expect(close);
  return list;
}

}  // namespace tessel::ptx
