#include "ptx/constants.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "support/rounding.hpp"

namespace tessel::ptx {
namespace {

using Value = std::optional<std::variant<Integer, Float>>;
using enum BinaryOperator;

Integer truth(bool value) { return {value ? 1U : 0U}; }
Float from_double(double value) { return {std::bit_cast<std::uint64_t>(value)}; }

double to_double(Float value) {
  if (value.form != Float::Form::hex_single) return std::bit_cast<double>(value.bits);
  return std::bit_cast<float>(static_cast<std::uint32_t>(value.bits));
}

template <std::totally_ordered T>
Value compare(BinaryOperator op, T a, T b) {
  switch (op) {
    case less: return truth(a < b);
    case greater: return truth(a > b);
    case less_equal: return truth(a <= b);
    case greater_equal: return truth(a >= b);
    case equal: return truth(a == b);
    case not_equal: return truth(a != b);
    default: return {};
  }
}

Value fold(UnaryOperator op, Integer a) {
  switch (op) {
    case UnaryOperator::plus: return a;
    case UnaryOperator::minus: return Integer{0 - a.bits, a.is_unsigned};
    case UnaryOperator::logical_not: return truth(a.bits == 0);
    case UnaryOperator::bit_not: return Integer{~a.bits, true};
    case UnaryOperator::to_s64: return Integer{a.bits, false};
    case UnaryOperator::to_u64: return Integer{a.bits, true};
  }
  return {};
}

Value fold(UnaryOperator op, Float a) {
  if (op == UnaryOperator::plus) return a;
  if (op != UnaryOperator::minus) return {};
  return Float{a.bits ^ (1ULL << (a.form == Float::Form::hex_single ? 31 : 63)), a.form};
}

Value fold(BinaryOperator op, Integer left, Integer right) {
  const bool is_unsigned = left.is_unsigned || right.is_unsigned;
  const std::uint64_t a = left.bits;
  const std::uint64_t b = right.bits;
  const auto signed_a = static_cast<std::int64_t>(a);
  const auto signed_b = static_cast<std::int64_t>(b);
  switch (op) {
    case multiply: return Integer{a * b, is_unsigned};
    case divide:
      if (b == 0) return {};
      if (is_unsigned) return Integer{a / b, true};
      return Integer{signed_b == -1 ? 0 - a : static_cast<std::uint64_t>(signed_a / signed_b)};
    case remainder: return b == 0 ? Value() : Integer{a % b, true};
    case add: return Integer{a + b, is_unsigned};
    case subtract: return Integer{a - b, is_unsigned};
    case shift_left: return Integer{a << (b % 64), left.is_unsigned};
    case shift_right:
      if (left.is_unsigned) return Integer{a >> (b % 64), true};
      return Integer{static_cast<std::uint64_t>(signed_a >> (b % 64))};
    case bit_and: return Integer{a & b, is_unsigned};
    case bit_xor: return Integer{a ^ b, is_unsigned};
    case bit_or: return Integer{a | b, is_unsigned};
    case logical_and: return truth(a != 0 && b != 0);
    case logical_or: return truth(a != 0 || b != 0);
    default: return is_unsigned ? compare(op, a, b) : compare(op, signed_a, signed_b);
  }
}

Value fold(BinaryOperator op, Float left, Float right) {
  const double a = to_double(left);
  const double b = to_double(right);
  switch (op) {
    case multiply: return from_double(a * b);
    case divide: return b == 0 ? Value() : from_double(a / b);
    case add: return from_double(a + b);
    case subtract: return from_double(a - b);
    default: return compare(op, a, b);
  }
}

std::uint64_t saturating_product(std::uint64_t a, std::uint64_t b) {
  std::uint64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? std::numeric_limits<std::uint64_t>::max()
                                                : product;
}

}  // namespace

Value evaluate(const Expression& expression) {
  if (const auto* integer = expression.as<Integer>()) return *integer;
  if (const auto* real = expression.as<Float>()) return *real;
  if (const auto* identifier = expression.as<Identifier>()) {
    return identifier->name == "WARP_SZ" ? Value(Integer{32}) : Value();
  }
  if (const auto* list = expression.as<List>()) {
    return list->items.size() == 1 ? evaluate(list->items[0]) : Value();
  }
  if (const auto* unary = expression.as<Unary>()) {
    const Value operand = evaluate(unary->operand);
    if (!operand) return {};
    return std::visit([&](auto value) { return fold(unary->op, value); }, *operand);
  }
  if (const auto* binary = expression.as<Binary>()) {
    const Value left = evaluate(binary->left);
    const Value right = left ? evaluate(binary->right) : Value();
    if (!right || left->index() != right->index()) return {};
    return std::visit([&](auto a) { return fold(binary->op, a, std::get<decltype(a)>(*right)); },
                      *left);
  }
  if (const auto* choice = expression.as<Conditional>()) {
    const Value condition = evaluate(choice->condition);
    const Value if_true = evaluate(choice->if_true);
    const Value if_false = evaluate(choice->if_false);
    if (!condition || !if_true || !if_false || !std::holds_alternative<Integer>(*condition) ||
        if_true->index() != if_false->index()) {
      return {};
    }
    return std::get<Integer>(*condition).bits != 0 ? if_true : if_false;
  }
  return {};
}

std::uint64_t bytes_of(const Declaration& declaration, const Variable& variable) {
  std::uint64_t bytes = std::uint64_t{size_of(declaration.type)} * declaration.vector_length;
  const Vector* items = variable.initializer ? variable.initializer->as<Vector>() : nullptr;
  for (const std::optional<Expression>& dimension : variable.dimensions) {
    std::uint64_t extent = items != nullptr ? items->items.size() : 0;
    if (dimension) {
      const Value stated = evaluate(*dimension);
      extent = stated && stated->index() == 0 ? std::get<Integer>(*stated).bits : 0;
    }
    bytes = saturating_product(bytes, extent);
    items = items != nullptr && !items->items.empty() ? items->items[0].as<Vector>() : nullptr;
  }
  return bytes;
}

std::uint32_t alignment_of(const Declaration& declaration) {
  return declaration.alignment.value_or(size_of(declaration.type) * declaration.vector_length);
}

std::vector<ByteRange> lay_out_parameters(const Signature& signature) {
  std::vector<ByteRange> ranges;
  std::uint64_t end = 0;
  for (const Declaration& parameter : signature.parameters) {
    const std::uint64_t start = round_up(end, std::max(alignment_of(parameter), 1U));
    end = start;
    for (const Variable& variable : parameter.variables)
      end += std::min(bytes_of(parameter, variable), max_parameter_bytes + 1);
    ranges.push_back({start, end});
  }
  return ranges;
}

}  // namespace tessel::ptx
