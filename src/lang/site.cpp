#include "lang/site.hpp"

#include <fmt/args.h>
#include <fmt/format.h>

#include <bit>
#include <variant>

#include "ir/type.hpp"
#include "support/failure.hpp"

namespace tessel::lang {
namespace {

using HostNumber = std::variant<bool, std::int64_t, std::uint64_t, float, double>;

HostNumber decode(Kind kind, std::uint64_t word) {
  const ir::Type stored = ir::integer_of_width(8 * detail::byte_size(kind));
  word &= stored.mask();
  switch (kind) {
    case Kind::boolean: return word != 0;
    case Kind::f16: return static_cast<float>(Half::from_bits(static_cast<std::uint16_t>(word)));
    case Kind::bf16: return std::bit_cast<float>(static_cast<std::uint32_t>(word << 16));
    case Kind::f32: return std::bit_cast<float>(static_cast<std::uint32_t>(word));
    case Kind::f64: return std::bit_cast<double>(word);
    default: return detail::is_signed(kind) ? HostNumber(stored.as_signed(word)) : word;
  }
}

}  // namespace

const char* name_of(Kind kind) {
  constexpr const char* names[] = {"bool", "u8",  "i8",  "u16",  "i16", "u32", "i32",
                                   "u64",  "i64", "f16", "bf16", "f32", "f64"};
  return names[static_cast<int>(kind)];
}

std::string name_of(detail::ElementType type) {
  return type.is_number ? name_of(type.kind)
                        : fmt::format("a struct of {} bytes", grouped(type.bytes));
}

std::string shown(Kind kind, std::uint64_t word) {
  const HostNumber number = decode(kind, word);
  if (const auto* whole = std::get_if<std::uint64_t>(&number)) return grouped(*whole);
  if (const auto* whole = std::get_if<std::int64_t>(&number)) {
    const auto bits = static_cast<std::uint64_t>(*whole);
    return *whole < 0 ? "-" + grouped(0 - bits) : grouped(bits);
  }
  return std::visit([](auto value) { return fmt::format("{}", value); }, number);
}

std::string Site::text(std::span<const std::uint64_t> words) const {
  fmt::dynamic_format_arg_store<fmt::format_context> values;
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    if (built_in) {
      values.push_back(shown(kinds[i], words[i]));
    } else {
      std::visit([&](auto value) { values.push_back(value); }, decode(kinds[i], words[i]));
    }
  }
  return fmt::vformat(format, values);
}

}  // namespace tessel::lang
