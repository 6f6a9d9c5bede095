#include "msl/constants.hpp"

#include <charconv>
#include <utility>

#include "msl/types.hpp"

namespace tessel::msl {
namespace {

std::optional<Constant> if_exact(std::int64_t value, bool is_unsigned) {
  const bool fits =
      is_unsigned ? std::in_range<std::uint32_t>(value) : std::in_range<std::int32_t>(value);
  return fits ? std::optional(Constant{value, is_unsigned}) : std::nullopt;
}

std::optional<Constant> convert(const Node& node, const Type& type) {
  if (!node.constant || !is_wide_integer(type)) return {};
  return if_exact(node.constant->value, is_unsigned(type));
}

std::optional<Constant> combine(std::string_view operation, Constant left, Constant right) {
  const std::int64_t a = left.value;
  const std::int64_t b = right.value;
  const bool is_unsigned = left.is_unsigned || right.is_unsigned;
  if (is_unsigned && (a < 0 || b < 0)) return {};
  if (operation == "+") return if_exact(a + b, is_unsigned);
  if (operation == "-") return if_exact(a - b, is_unsigned);
  if (std::int64_t product = 0; operation == "*" && !__builtin_mul_overflow(a, b, &product)) {
    return if_exact(product, is_unsigned);
  }
  if (operation == "/" && b != 0) return if_exact(a / b, is_unsigned);
  if (operation == "%" && b != 0) return if_exact(a % b, is_unsigned);
  if (a < 0 || b < 0 || b > 31) return {};
  if (operation == "<<") return if_exact(a << b, left.is_unsigned);
  if (operation == ">>") return if_exact(a >> b, left.is_unsigned);
  return {};
}

std::optional<Constant> fold_name(const Node& name) {
  const Symbol* variable = variable_of(name);
  if (variable == nullptr || !variable->type.is_const || variable->initializer() == nullptr) {
    return {};
  }
  return convert(*variable->initializer(), variable->type);
}

}  // namespace

std::optional<Constant> parse_integer(std::string_view literal) {
  std::string digits(literal);
  std::erase(digits, '\'');
  const bool is_unsigned = digits.find_first_of("uU") != digits.npos;
  digits.erase(digits.find_last_not_of("uUlL") + 1);
  const bool is_hexadecimal = digits.starts_with("0x") || digits.starts_with("0X");
  const bool is_binary = digits.starts_with("0b") || digits.starts_with("0B");
  const int base = is_hexadecimal ? 16 : is_binary ? 2 : digits.starts_with('0') ? 8 : 10;
  const char* const end = digits.data() + digits.size();
  std::uint32_t value = 0;
  const auto [stop, error] =
      std::from_chars(digits.data() + (is_hexadecimal || is_binary ? 2 : 0), end, value, base);
  return error == std::errc() && stop == end ? if_exact(value, is_unsigned) : std::nullopt;
}

std::optional<Constant> fold(const Node& node) {
  switch (node.kind) {
    case Kind::literal:
      return parse_integer(node.text == "true" ? "1" : node.text == "false" ? "0" : node.text);
    case Kind::name: return fold_name(node);
    case Kind::group: return node[0].constant;
    case Kind::cast: return node.children.size() == 1 ? convert(node[0], *node.type) : std::nullopt;
    case Kind::prefix:
      if (!node[0].constant || !is_one_of(node.text, {"+", "-"})) return {};
      return combine(node.text, {}, *node[0].constant);
    case Kind::binary:
      if (!node[0].constant || !node[1].constant) return {};
      return combine(node.text, *node[0].constant, *node[1].constant);
    default: return {};
  }
}

std::optional<std::int64_t> plain_literal(const Node& node) {
  if (!node.constant) return {};
  const Node* inner = &node;
  while (inner->children.size() == 1) inner = inner->children[0];
  return inner->kind == Kind::literal ? std::optional(node.constant->value) : std::nullopt;
}

}  // namespace tessel::msl
