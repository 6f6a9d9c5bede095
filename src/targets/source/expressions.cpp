#include "targets/source/expressions.hpp"

#include <fmt/args.h>

#include <algorithm>
#include <utility>

#include "support/failure.hpp"

namespace tessel::source {
namespace {

using namespace ir;

constexpr std::pair<Op, std::string_view> stems[] = {{Op::add, "sum"},
                                                     {Op::fadd, "sum"},
                                                     {Op::fma, "sum"},
                                                     {Op::sub, "difference"},
                                                     {Op::fsub, "difference"},
                                                     {Op::mul, "product"},
                                                     {Op::fmul, "product"},
                                                     {Op::umul_high, "high"},
                                                     {Op::smul_high, "high"},
                                                     {Op::udiv, "quotient"},
                                                     {Op::sdiv, "quotient"},
                                                     {Op::fdiv, "quotient"},
                                                     {Op::urem, "rest"},
                                                     {Op::umin, "least"},
                                                     {Op::smin, "least"},
                                                     {Op::fmin, "least"},
                                                     {Op::umax, "most"},
                                                     {Op::smax, "most"},
                                                     {Op::fmax, "most"},
                                                     {Op::shl, "bits"},
                                                     {Op::lshr, "bits"},
                                                     {Op::ashr, "bits"},
                                                     {Op::bit_and, "bits"},
                                                     {Op::bit_or, "bits"},
                                                     {Op::bit_xor, "bits"},
                                                     {Op::fabs, "magnitude"},
                                                     {Op::sqrt, "root"},
                                                     {Op::select, "chosen"},
                                                     {Op::load, "loaded"},
                                                     {Op::atomic_load, "seen"},
                                                     {Op::atomic_update, "old"},
                                                     {Op::compare_exchange, "old"},
                                                     {Op::ballot, "votes"},
                                                     {Op::shuffle, "fetched"},
                                                     {Op::warp_reduce, "reduced"},
                                                     {Op::block_any, "votes"},
                                                     {Op::carried, "carried"},
                                                     {Op::result, "merged"}};

bool needs_brackets(Binding inner, Binding outer, bool is_first) {
  if (inner == Binding::atom) return false;
  // WGSL reads `f(a < b, c > d)` as a template. No argument follows a first one that is a test.
  if (outer == Binding::atom) return inner == Binding::comparison && !is_first;
  if (outer == Binding::mixed) return inner != Binding::prefix;
  const bool chains = is_first && (outer == Binding::product || outer == Binding::sum);
  return chains ? inner > outer : inner >= outer;
}

Expression vector_of(const Dialect& dialect, Type type, const Expressions& lanes) {
  std::string pattern = "{0}";
  for (std::size_t i = 1; i < lanes.size(); ++i) pattern += fmt::format(", {{{}}}", i);
  Expression vector = spell({Op::pack, pattern}, lanes);
  vector.text =
      dialect.type(type) + dialect.vector_brackets[0] + vector.text + dialect.vector_brackets[1];
  return vector;
}

const Spelling* find_row(const Spellings& table, Op op, Type last, Type result) {
  const auto row = std::ranges::find_if(table, [&](const Spelling& each) {
    return each.op == op && (each.only_for == none || each.only_for == last) &&
           (each.gives == none || each.gives == result);
  });
  return row != table.end() ? &*row : nullptr;
}

}  // namespace

const Spelling& spelling_of(const Spellings& table, Op op, Type last, Type result) {
  const Spelling* row = find_row(table, op, last, result);
  if (row == nullptr) internal_error(fmt::format("the dialect has no {}", info(op).name));
  return *row;
}

Expression spell(const Spelling& spelling, const Expressions& operands, Names names) {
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
  for (const auto& [name, value] : names) arguments.push_back(fmt::arg(name, value));
  result.text = fmt::vformat(spelling.pattern, arguments);
  return result;
}

Expression apply(const Dialect& dialect, const Spellings& table, Op op, const Expressions& operands,
                 Type from, Type to) {
  const unsigned bits = from.is_integer() && from != i1 ? from.bits() : to.bits();
  return spell(spelling_of(table, op, from, to), operands,
               {{"type", dialect.type(to)},
                {"signed", dialect.signed_type != nullptr ? dialect.signed_type(bits) : ""}});
}

Expression constant(const Dialect& dialect, Type type, std::uint64_t bits, bool must_be_opaque) {
  Expression value = Expression::named(dialect.literal(type.element(), bits, must_be_opaque));
  if (value.text.starts_with('-')) value.binding = Binding::prefix;
  return type.is_vector() ? vector_of(dialect, type, Expressions(type.lanes, value)) : value;
}

Expression compute(const Dialect& dialect, const Node& node, Expressions operands, Math math) {
  const Node& first = *node.operand(0);
  const Node& last = *node.operands.back();
  const auto with = [&](Op op) {
    const bool is_fast = math == Math::fast &&
                         find_row(dialect.fast_operations, op, last.type, node.type) != nullptr;
    return apply(dialect, is_fast ? dialect.fast_operations : dialect.operations, op, operands,
                 last.type, node.type);
  };
  if (node.op == Op::splat) operands.resize(node.type.lanes, Expression(operands[0]));
  if (node.type.is_vector()) return vector_of(dialect, node.type, operands);
  if (node.op == Op::extract) {
    Expression& lane = operands[0];
    if (std::exchange(lane.binding, Binding::atom) != Binding::atom)
      lane.text = '(' + lane.text + ')';
    lane.text += {'.', "xyzw"[node.attribute]};
    return lane;
  }
  if (node.op == Op::bitcast && dialect.type(first.type) == dialect.type(node.type))
    return operands[0];
  if (node.op == Op::feq && &first == &last)
    return negated(spell({Op::fne, dialect.is_nan}, operands));
  if (node.is_not()) return negated(operands[0]);
  if (info(node.op).signature == Signature::integer_test) {
    Expression test = with(node.op);
    test.opposite = apply(dialect, dialect.negations, node.op, operands, last.type, i1).text;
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
  if (dialect.type(from) == dialect.type(to)) return value;
  return apply(dialect, dialect.operations, Op::bitcast, {std::move(value)}, from, to);
}

std::string_view stem_of(const Node& node) {
  if (node.type == i1) return "flag";
  if (node.type.is_address()) return "at";
  const auto* row = std::ranges::find(stems, node.op, &std::pair<Op, std::string_view>::first);
  return row != std::end(stems) ? row->second : node.type.is_float() ? "real" : "whole";
}

std::string fragment_name(const Interface& interface, std::size_t fragment) {
  constexpr const char* uses[] = {"lefts", "rights", "sums"};
  return fmt::format("{}{}", uses[static_cast<int>(interface.fragments[fragment].use)], fragment);
}

}  // namespace tessel::source
