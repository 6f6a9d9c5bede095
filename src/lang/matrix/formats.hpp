// The elements of cooperative matrices. A raw element has the bits that the hardware takes, and a
// value is what a kernel computes on.
#pragma once

#include <tessel/lang/matrix.hpp>

#include "lang/native.hpp"

namespace tessel::lang {

const char* name_of(MatrixFormat format);
Kind raw_kind(MatrixFormat format);
Kind value_kind(MatrixFormat format);

constexpr bool is_float8(MatrixFormat format) {
  return format == MatrixFormat::e4m3 || format == MatrixFormat::e5m2;
}

constexpr bool is_byte(MatrixFormat format) {
  return format == MatrixFormat::i8 || format == MatrixFormat::u8;
}

/// Rounds any number to a format.
Operand to_raw(MatrixFormat format, const Operand& value);
Operand to_value(MatrixFormat format, const Operand& raw);

/// Refuses formats that cannot be multiplied into a sum of this one.
void require_product(Tracer& tracer, MatrixFormat sum, MatrixFormat left, MatrixFormat right);

}  // namespace tessel::lang
