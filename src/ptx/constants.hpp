// Constant expressions, and the sizes of variables that depend on them.
#pragma once

#include <tessel/ptx/ast.hpp>

namespace tessel::ptx {

/// The most that a kernel's parameters may take together.
inline constexpr std::uint64_t max_parameter_bytes = 32764;

/// By the rules of the ISA, in 64 bits. A `0f…` literal keeps its form under a sign or parentheses.
/// Nothing if it has a name other than `WARP_SZ`, or an error such as a division by zero.
std::optional<std::variant<Integer, Float>> evaluate(const Expression& expression);

/// An unsized dimension counts as what the initialiser gives it, or else as 0. It saturates.
std::uint64_t bytes_of(const Declaration& declaration, const Variable& variable);
/// The stated one, or else that of its type and vector length.
std::uint32_t alignment_of(const Declaration& declaration);

struct ByteRange {
  std::uint64_t start;
  std::uint64_t end;
};

/// Where each parameter of a kernel lies. One that is too large ends just past the limit.
std::vector<ByteRange> lay_out_parameters(const Signature& signature);

}  // namespace tessel::ptx
