// The text of values.
#pragma once

#include <vector>

#include "targets/source/dialect.hpp"

namespace tessel::source {

struct Expression {
  std::string text;
  Binding binding = Binding::atom;
  /// The carried values whose variables it reads.
  std::vector<const ir::Node*> variables = {};
  bool reads_memory = false;
  /// Whether it is a name or a literal, and so as cheap to repeat as to name.
  bool is_simple = false;
  /// The text of a condition's negation, which binds as `opposite_binding`; empty if none is known.
  std::string opposite = {};
  Binding opposite_binding = Binding::atom;
  /// For a pointer that is a sum, what it points at, as an element of an array.
  std::string pointee = {};

  static Expression named(std::string name) { return {.text = std::move(name), .is_simple = true}; }
};

using Expressions = std::vector<Expression>;

/// The named arguments of a pattern, with their values.
using Names = std::initializer_list<std::pair<const char*, std::string_view>>;

/// The row for an operation.
const Spelling& spelling_of(const Spellings& table, ir::Op op, ir::Type last = ir::none,
                            ir::Type result = ir::none);
/// A pattern filled with operands, whose reads the result takes over.
Expression spell(const Spelling& spelling, const Expressions& operands, Names names = {});
/// The row of a table, for operands of the type `from` and a result of the type `to`.
Expression apply(const Dialect& dialect, const Spellings& table, ir::Op op,
                 const Expressions& operands, ir::Type from, ir::Type to);

Expression constant(const Dialect& dialect, ir::Type type, std::uint64_t bits,
                    bool must_be_opaque = false);
/// A pure operation, but for those on addresses.
Expression compute(const Dialect& dialect, const ir::Node& node, Expressions operands, Math math);
Expression negated(Expression condition);
/// The same bits as another type.
Expression reinterpret(const Dialect& dialect, Expression value, ir::Type from, ir::Type to);

/// A word that says what kind of value a node gives.
std::string_view stem_of(const ir::Node& node);
std::string fragment_name(const ir::Interface& interface, std::size_t fragment);

}  // namespace tessel::source
