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

  static Expression named(std::string name) { return {.text = std::move(name), .is_simple = true}; }
};

using Expressions = std::vector<Expression>;

/// The row for an operation.
const Spelling& spelling_of(std::span<const Spelling> table, ir::Op op, ir::Type last = ir::none);
/// A pattern filled with operands, whose reads the result takes over.
Expression spell(const Spelling& spelling, const Expressions& operands, std::string_view type = "");

Expression constant(const Dialect& dialect, ir::Type type, std::uint64_t bits,
                    bool must_be_opaque = false);
/// A pure operation, but for those on addresses.
Expression compute(const Dialect& dialect, const ir::Node& node, Expressions operands);
Expression negated(Expression condition);
/// The same bits as another type.
Expression reinterpret(const Dialect& dialect, Expression value, ir::Type from, ir::Type to);

/// A word that says what kind of value a node gives.
std::string_view stem_of(const ir::Node& node);

}  // namespace tessel::source
