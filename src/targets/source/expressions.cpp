#include "targets/source/expressions.hpp"

#include <fmt/args.h>

#include <algorithm>

#include "support/failure.hpp"

namespace tessel::source {
namespace {

using namespace ir;

constexpr std::pair<Op, std::string_view> stems[] = {
    {Op::add, "sum"},          {Op::fadd, "sum"},          {Op::fma, "sum"},
    {Op::sub, "difference"},   {Op::fsub, "difference"},   {Op::mul, "product"},
    {Op::fmul, "product"},     {Op::umul_high, "high"},    {Op::smul_high, "high"},
    {Op::udiv, "quotient"},    {Op::sdiv, "quotient"},     {Op::fdiv, "quotient"},
    {Op::urem, "rest"},        {Op::umin, "least"},        {Op::smin, "least"},
    {Op::fmin, "least"},       {Op::umax, "most"},         {Op::smax, "most"},
    {Op::fmax, "most"},        {Op::shl, "bits"},          {Op::lshr, "bits"},
    {Op::ashr, "bits"},        {Op::bit_and, "bits"},      {Op::bit_or, "bits"},
    {Op::bit_xor, "bits"},     {Op::fabs, "magnitude"},    {Op::sqrt, "root"},
    {Op::select, "chosen"},    {Op::offset, "at"},         {Op::load, "loaded"},
    {Op::atomic_load, "seen"}, {Op::atomic_update, "old"}, {Op::compare_exchange, "old"},
    {Op::block_any, "votes"},  {Op::carried, "carried"},   {Op::result, "merged"}};

bool needs_brackets(Binding inner, Binding outer, bool is_first) {
  if (inner == Binding::atom) return false;
  // WGSL reads `f(a < b, c > d)` as a template. No argument follows a first one that is a test.
  if (outer == Binding::atom) return inner == Binding::comparison && !is_first;
  if (outer == Binding::mixed) return inner != Binding::prefix;
  const bool chains = is_first && (outer == Binding::product || outer == Binding::sum);
  return chains ? inner > outer : inner >= outer;
}

Expression vector_of(const Dialect& dialect, Type type, const Expressions& lanes) {
  std::string pattern = "{type}({0}";
  for (std::size_t i = 1; i < lanes.size(); ++i) pattern += fmt::format(", {{{}}}", i);
  pattern += ')';
  return spell({Op::pack, pattern}, lanes, dialect.type(type));
}

}  // namespace

const Spelling& spelling_of(std::span<const Spelling> table, Op op, Type last) {
  const auto row = std::ranges::find_if(table, [&](const Spelling& each) {
    return each.op == op && (each.only_for == none || each.only_for == last);
  });
  if (row == table.end()) internal_error(fmt::format("the dialect has no {}", info(op).name));
  return *row;
}

Expression spell(const Spelling& spelling, const Expressions& operands, std::string_view type) {
  Expression result{.text = {}, .binding = spelling.binding};
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (const Expression& operand : operands) {
    const bool is_first = &operand == &operands.front();
    const bool is_set_apart = needs_brackets(operand.binding, spelling.binding, is_first);
    arguments.push_back(is_set_apart ? '(' + operand.text + ')' : operand.text);
    result.variables.insert(result.variables.end(), operand.variables.begin(),
                            operand.variables.end());
    result.reads_memory |= operand.reads_memory;
  }
  arguments.push_back(fmt::arg("type", type));
  result.text = fmt::vformat(spelling.pattern, arguments);
  return result;
}

Expression constant(const Dialect& dialect, Type type, std::uint64_t bits, bool must_be_opaque) {
  Expression value = Expression::named(dialect.literal(type.element(), bits, must_be_opaque));
  if (value.text.starts_with('-')) value.binding = Binding::prefix;
  return type.is_vector() ? vector_of(dialect, type, Expressions(type.lanes, value)) : value;
}

Expression compute(const Dialect& dialect, const Node& node, Expressions operands) {
  const Node& first = *node.operand(0);
  const Node& last = *node.operands.back();
  const auto with = [&](Op op) {
    return spell(spelling_of(dialect.operations, op, last.type), operands, dialect.type(node.type));
  };
  if (node.op == Op::splat) operands.resize(node.type.lanes, Expression(operands[0]));
  if (node.type.is_vector()) return vector_of(dialect, node.type, operands);
  if (node.op == Op::extract) {
    operands[0].text += {'.', "xyzw"[node.attribute]};
    return operands[0];
  }
  if (node.op == Op::feq && &first == &last)
    return negated(spell({Op::fne, dialect.is_nan}, operands));
  if (node.is_not()) return negated(operands[0]);
  if (info(node.op).signature == Signature::integer_test) {
    Expression test = with(node.op);
    test.opposite = spell(spelling_of(dialect.negations, node.op), operands).text;
    test.opposite_binding = Binding::comparison;
    return test;
  }
  if (node.op == Op::bit_xor && last.is_constant(node.type.mask())) {
    return spell({node.op, "~{0}", Binding::prefix}, operands);
  }
  if (node.op == Op::add && last.is_constant() && !last.is_non_negative()) {
    operands[1] = constant(dialect, node.type, (0 - last.attribute) & node.type.mask());
    return with(Op::sub);
  }
  // What is left of constants is for the device to round, and may not be finite.
  if (std::ranges::all_of(node.operands, [](const Node* each) { return each->is_constant(); })) {
    operands[0] = constant(dialect, first.type, first.attribute, true);
  }
  return with(node.op);
}

Expression negated(Expression condition) {
  if (condition.opposite.empty()) {
    condition.opposite = spell({Op::bit_xor, "!{0}", Binding::prefix}, {condition}).text;
    condition.opposite_binding = Binding::prefix;
  }
  std::swap(condition.text, condition.opposite);
  std::swap(condition.binding, condition.opposite_binding);
  return condition;
}

Expression reinterpret(const Dialect& dialect, Expression value, Type from, Type to) {
  if (from == to) return value;
  return spell(spelling_of(dialect.operations, Op::bitcast), {std::move(value)}, dialect.type(to));
}

std::string_view stem_of(const Node& node) {
  if (node.type == i1) return "flag";
  const auto* row = std::ranges::find(stems, node.op, &std::pair<Op, std::string_view>::first);
  return row != std::end(stems) ? row->second : node.type.is_float() ? "real" : "whole";
}

}  // namespace tessel::source
