// The two ways in which a language reaches memory.
#pragma once

#include "targets/source/expressions.hpp"

namespace tessel::source {

struct Addressing {
  /// The type of an address in an array.
  std::string (*type)(const Dialect& dialect, const Array& array);
  /// A `base`, or a pure operation on an address.
  Expression (*locate)(const Dialect& dialect, const Array& array, const ir::Node& node,
                       const Expressions& operands);
  /// An access to memory, which for a store is a statement with no semicolon.
  Expression (*access)(const Dialect& dialect, const Array& array, const ir::Node& node,
                       Expressions operands);
};

/// An address is the index of a cell.
extern const Addressing by_cells;
/// An address points at the array's elements. An access to something of another size goes through
/// a type whose name starts with `aliasing_prefix`, which the dialect must declare as `may_alias`.
extern const Addressing by_pointers;

inline constexpr std::string_view aliasing_prefix = "any_";

/// The statement for an instruction on cooperative matrices, in a language with pointers.
std::string matrix_statement(const Dialect& dialect, const ir::Interface& interface,
                             std::span<const Array> arrays, const ir::Node& node,
                             Expressions operands);

}  // namespace tessel::source
