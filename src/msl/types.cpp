#include "msl/types.hpp"

#include <array>
#include <bit>

namespace tessel::msl {
namespace {

struct Scalar {
  std::string_view name;
  std::uint64_t bytes;
  bool is_integer;
  bool is_unsigned;
};

constexpr auto scalars = std::to_array<Scalar>({
    {"bool", 1, false, false},   {"half", 2, false, false},   {"bfloat", 2, false, false},
    {"float", 4, false, false},  {"char", 1, true, false},    {"uchar", 1, true, true},
    {"short", 2, true, false},   {"ushort", 2, true, true},   {"int", 4, true, false},
    {"uint", 4, true, true},     {"long", 8, true, false},    {"ulong", 8, true, true},
    {"int8_t", 1, true, false},  {"uint8_t", 1, true, true},  {"int16_t", 2, true, false},
    {"uint16_t", 2, true, true}, {"int32_t", 4, true, false}, {"uint32_t", 4, true, true},
    {"int64_t", 8, true, false}, {"uint64_t", 8, true, true}, {"size_t", 8, true, true},
    {"unsigned", 4, true, true},
});

/// Sizes stop growing here, far above any budget, so that no product of extents overflows.
constexpr std::uint64_t huge = std::uint64_t{1} << 31;
/// How deep `array` may nest. Aliases can nest it without nesting the text.
constexpr unsigned max_dimensions = 16;

const Scalar* scalar_named(std::string_view name) {
  const auto* const found = std::ranges::find(scalars, name, &Scalar::name);
  return found == scalars.end() ? nullptr : found;
}

/// A scalar, a vector or a matrix.
struct Shape {
  const Scalar* scalar = nullptr;
  std::uint64_t lanes = 1;
  std::uint64_t columns = 1;
  bool is_packed = false;
};

/// Takes a last digit that is 2, 3 or 4.
std::uint64_t take_extent(std::string_view& name) {
  if (name.empty() || name.back() < '2' || name.back() > '4') return 1;
  const auto extent = static_cast<std::uint64_t>(name.back() - '0');
  name.remove_suffix(1);
  return extent;
}

/// Reads `float`, `float3`, `packed_float3` or `float2x4`.
Shape shape_named(std::string_view name) {
  constexpr std::string_view packed = "packed_";
  Shape shape;
  shape.is_packed = name.starts_with(packed);
  if (shape.is_packed) name.remove_prefix(packed.size());
  shape.lanes = take_extent(name);
  if (shape.lanes > 1 && name.ends_with('x')) {
    name.remove_suffix(1);
    shape.columns = take_extent(name);
  }
  shape.scalar = scalar_named(name);
  return shape;
}

std::uint64_t extent_of(const Type& type, std::size_t position) {
  if (position >= type.arguments.size()) return 0;
  const std::optional<Constant>& extent = type.arguments[position]->constant;
  return extent && extent->value > 0 ? static_cast<std::uint64_t>(extent->value) : 0;
}

const Type* first_argument(const Type& type) {
  const bool has_one = !type.arguments.empty() && type.arguments[0]->kind == Kind::type;
  return has_one ? type.arguments[0]->type : nullptr;
}

/// Also reads `vec<float, 3>` and `matrix<float, 2, 4>`.
Shape shape_of(const Type& type) {
  if (type.symbol != nullptr) return {};
  const Type* element = first_argument(type);
  if (element == nullptr) return shape_named(type.name);
  const bool is_matrix = type.name == "matrix";
  const Shape shape{scalar_named(element->name), extent_of(type, is_matrix ? 2 : 1),
                    is_matrix ? extent_of(type, 1) : 1, type.name == "packed_vec"};
  const bool is_valid = is_one_of(type.name, {"vec", "packed_vec", "matrix"}) &&
                        is_scalar(*element) && shape.lanes - 1 < 4 && shape.columns - 1 < 4;
  return is_valid ? shape : Shape{};
}

std::optional<Layout> layout_of_element(const Type& type) {
  if (type.symbol != nullptr) return type.symbol->layout;
  if (is_one_of(type.name, {"atomic_int", "atomic_uint", "atomic_float"})) return Layout{4, 4};
  const Shape shape = shape_of(type);
  if (shape.scalar == nullptr) return {};
  if (shape.is_packed) return Layout{shape.scalar->bytes * shape.lanes, shape.scalar->bytes};
  const std::uint64_t column = shape.scalar->bytes * std::bit_ceil(shape.lanes);
  return Layout{column * shape.columns, column};
}

}  // namespace

bool is_scalar_name(std::string_view name) { return scalar_named(name) != nullptr; }

bool is_builtin_type_name(std::string_view name) {
  return is_one_of(name, {"void", "auto", "array", "vec", "packed_vec", "matrix", "atomic",
                          "atomic_int", "atomic_uint", "atomic_float", "simdgroup_matrix",
                          "simdgroup_half8x8", "simdgroup_bfloat8x8", "simdgroup_float8x8"}) ||
         shape_named(name).scalar != nullptr;
}

bool is_scalar(const Type& type) {
  return type.is_plain() && type.symbol == nullptr && is_scalar_name(type.name);
}

bool is_integer(const Type& type) { return is_scalar(type) && scalar_named(type.name)->is_integer; }

bool is_wide_integer(const Type& type) {
  return is_integer(type) && scalar_named(type.name)->bytes >= 4;
}

bool is_unsigned(const Type& type) { return scalar_named(type.name)->is_unsigned; }

bool is_integer_vector(const Type& type) {
  const Shape shape = shape_of(type);
  return type.is_plain() && shape.scalar != nullptr && shape.scalar->is_integer &&
         shape.lanes > 1 && shape.columns == 1;
}

bool may_be_reference(const Type& type) {
  return type.is_reference ||
         (type.pointers == 0 && type.symbol == nullptr && !is_builtin_type_name(type.name));
}

const Type* element_of(const Type& array) {
  return array.symbol == nullptr && array.name == "array" ? first_argument(array) : nullptr;
}

std::optional<Layout> layout_of(const Type& type) {
  const Type* element = &type;
  std::uint64_t count = 1;
  for (unsigned dimension = 0; element_of(*element) != nullptr; ++dimension) {
    count = std::min(huge, count * extent_of(*element, 1));
    element = element_of(*element);
    if (count == 0 || dimension == max_dimensions || !element->is_plain()) return {};
  }
  std::optional<Layout> layout = layout_of_element(*element);
  if (layout) layout->bytes = std::min(huge, layout->bytes * count);
  return layout;
}

std::optional<Layout> with_field(std::optional<Layout> layout, const Type& field) {
  const std::optional<Layout> added = layout_of(field);
  if (!layout || !added || !field.is_plain() || field.is_static) return {};
  return Layout{std::min(huge, round_up(layout->bytes, added->alignment) + added->bytes),
                std::max(layout->alignment, added->alignment)};
}

}  // namespace tessel::msl
