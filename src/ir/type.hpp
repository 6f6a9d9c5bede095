// The types of IR values.
#pragma once

#include <cstdint>

namespace tessel::ir {

/// i8 and i16 can only be loaded, stored, converted, selected and carried.
enum class Scalar : std::uint8_t { none, i1, i8, i16, i32, i64, f16, bf16, f32, f64, address };

struct Type {
  constexpr Type(Scalar of = Scalar::none) : scalar(of) {}

  static constexpr Type vector(Scalar of, unsigned count) {
    Type type(of);
    type.lanes = static_cast<std::uint16_t>(count);
    return type;
  }
  static constexpr Type address_in(unsigned memory_index) {
    Type type(Scalar::address);
    type.memory = memory_index;
    return type;
  }

  constexpr Type with_lanes(unsigned count) const {
    Type type = *this;
    type.lanes = static_cast<std::uint16_t>(count);
    return type;
  }
  constexpr Type element() const { return with_lanes(1); }

  constexpr bool is_vector() const { return lanes > 1; }
  constexpr bool is_integer() const { return scalar >= Scalar::i1 && scalar <= Scalar::i64; }
  constexpr bool is_float() const { return scalar >= Scalar::f16 && scalar <= Scalar::f64; }
  constexpr bool is_small_float() const { return scalar == Scalar::f16 || scalar == Scalar::bf16; }
  constexpr bool is_address() const { return scalar == Scalar::address; }

  /// The width of one element.
  constexpr unsigned bits() const {
    constexpr unsigned widths[] = {0, 1, 8, 16, 32, 64, 16, 16, 32, 64, 64};
    return widths[static_cast<int>(scalar)];
  }
  /// The size in memory, of all elements.
  constexpr unsigned bytes() const { return bits() / 8 * lanes; }
  /// One element with every bit set.
  constexpr std::uint64_t mask() const {
    return bits() == 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << bits()) - 1;
  }
  constexpr std::uint64_t sign_bit() const { return mask() - (mask() >> 1); }
  /// The bits of one element as a signed number.
  constexpr std::int64_t as_signed(std::uint64_t value) const {
    return static_cast<std::int64_t>((value ^ sign_bit()) - sign_bit());
  }

  constexpr bool operator==(const Type&) const = default;

  Scalar scalar;
  /// The elements of a vector that one thread holds.
  std::uint16_t lanes = 1;
  /// For an address, the entry of Interface::memories that it points into.
  std::uint32_t memory = 0;
};

inline constexpr Type none = Scalar::none;
inline constexpr Type i1 = Scalar::i1;
inline constexpr Type i8 = Scalar::i8;
inline constexpr Type i16 = Scalar::i16;
inline constexpr Type i32 = Scalar::i32;
inline constexpr Type i64 = Scalar::i64;
inline constexpr Type f16 = Scalar::f16;
inline constexpr Type bf16 = Scalar::bf16;
inline constexpr Type f32 = Scalar::f32;
inline constexpr Type f64 = Scalar::f64;

constexpr Type integer_of_width(unsigned bits) {
  return bits == 8 ? i8 : bits == 16 ? i16 : bits == 32 ? i32 : i64;
}

}  // namespace tessel::ir
