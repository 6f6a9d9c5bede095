// Memory through pointers. Each array has one type of element, in which its addresses count.
#include <fmt/format.h>

#include <algorithm>

#include "support/failure.hpp"
#include "targets/source/addressing.hpp"
#include "targets/source/arrays.hpp"

namespace tessel::source {
namespace {

using namespace ir;

std::string type(const Dialect& dialect, const Array& array) {
  return dialect.pointers.qualifiers(array) + dialect.type(array.stored) + '*';
}

Expression cast(const Dialect& dialect, const Array& array, const Expression& pointer,
                std::string_view element) {
  return spell({Op::bitcast, "({qualifiers}{element}*){0}", Binding::prefix}, {pointer},
               {{"qualifiers", dialect.pointers.qualifiers(array)}, {"element", element}});
}

Expression advanced(const Expression& pointer, const Expression& elements) {
  Expression sum = spell({Op::add, "{0} + {1}", Binding::sum}, {pointer, elements});
  sum.pointee = fmt::format(fmt::runtime(pointer.binding == Binding::atom ? "{}[{}]" : "({})[{}]"),
                            pointer.text, elements.text);
  return sum;
}

/// The index is extended and then multiplied, unless 32 bits are known to hold the product.
Expression elements_of(const Dialect& dialect, const Node& offset, unsigned element_bytes,
                       Expression count) {
  const Node& index = *offset.operand(1);
  const auto stride = offset.get<Stride>();
  const unsigned factor = stride.bytes / element_bytes;
  const bool may_be_negative =
      index.type == i64 || (stride.is_signed != 0 && !index.is_non_negative());
  const auto convert = [&](unsigned bits) {
    count = spell({Op::sext, "{signed}({0})"}, {count}, {{"signed", dialect.signed_type(bits)}});
  };
  if (may_be_negative) convert(index.type.bits());
  if (factor == 1) return count;
  if (index.type == i32 && (may_be_negative || index.maximum > i32.mask() / factor)) convert(64);
  return spell({Op::mul, "{0} * {1}", Binding::product},
               {count, Expression::named(std::to_string(factor))});
}

/// Only a buffer's address is a number. Any other array starts where no access is misaligned.
Expression misalignment(const Dialect& dialect, const Array& array, const Node& node,
                        const Expression& pointer) {
  const bool is_buffer = array.memory->space == Space::global;
  const Expression bytes = spell({node.op, is_buffer ? "{word}(reinterpret_cast<{number}>({0}))"
                                                     : "{word}(({0} - {array}) * {size})"},
                                 {pointer},
                                 {{"word", dialect.type(i32)},
                                  {"number", dialect.type(i64)},
                                  {"array", array.name},
                                  {"size", std::to_string(array.stored.bytes())}});
  return apply(dialect, dialect.operations, Op::bit_and,
               {bytes, constant(dialect, i32, node.attribute - 1)}, i32, i32);
}

Expression locate(const Dialect& dialect, const Array& array, const Node& node,
                  const Expressions& operands) {
  if (node.op == Op::base) return Expression::named(array.name);
  if (node.op == Op::misalignment) return misalignment(dialect, array, node, operands[0]);
  const unsigned element_bytes = array.stored.bytes();
  if (node.op == Op::offset)
    return advanced(operands[0], elements_of(dialect, node, element_bytes, operands[1]));
  const std::int64_t elements = i64.as_signed(node.attribute) / element_bytes;
  Expression near = advanced(operands[0], Expression::named(std::to_string(elements)));
  near.is_simple = operands[0].is_simple;
  return near;
}

/// Only an addition takes floats as they are.
Expression atomic(const Dialect& dialect, const Array& array, const Node& node,
                  Expressions operands) {
  const auto how = node.get<Atomic>();
  const Op op = node.op == Op::atomic_update ? how.combine : node.op;
  const Type accessed = accessed_type(node);
  const Type taken = op == Op::fadd ? accessed : integer_of_width(accessed.bits());
  for (Expression& value : std::span(operands).subspan(1)) {
    value = reinterpret(dialect, value, accessed, taken);
  }
  if (operands[0].binding != Binding::atom) operands[0] = spell({op, "({0})"}, {operands[0]});
  const bool is_wide = how.scope == Scope::system && array.memory->space == Space::global;
  const Expression whole = spell(spelling_of(dialect.atomics, op), operands,
                                 {{"type", dialect.type(taken)},
                                  {"signed", dialect.signed_type(taken.bits())},
                                  {"space", dialect.pointers.space(array)},
                                  {"scope", is_wide ? dialect.pointers.system_scope : ""}});
  return node.type == none ? whole : reinterpret(dialect, whole, taken, accessed);
}

Expression pointee_of(Expression pointer) {
  if (pointer.pointee.empty()) return spell({Op::load, "*{0}", Binding::prefix}, {pointer});
  return {.text = std::move(pointer.pointee),
          .variables = std::move(pointer.variables),
          .reads_memory = pointer.reads_memory};
}

Expression access(const Dialect& dialect, const Array& array, const Node& node,
                  Expressions operands) {
  if (node.op != Op::load && node.op != Op::store)
    return atomic(dialect, array, node, std::move(operands));
  const Type accessed = accessed_type(node);
  const bool is_element = !accessed.is_vector() && accessed.bytes() == array.stored.bytes();
  const Type held = is_element ? array.stored : accessed;
  Expression place = is_element ? operands[0]
                                : cast(dialect, array, operands[0],
                                       std::string(aliasing_prefix) + dialect.type(held));
  // A cast needs no brackets after a star.
  if (!is_element) place.binding = Binding::atom;
  place = pointee_of(std::move(place));
  if (node.op == Op::load) return reinterpret(dialect, place, held, accessed);
  place.text += " = " + reinterpret(dialect, operands[1], accessed, held).text;
  return place;
}

}  // namespace

const Addressing by_pointers = {type, locate, access};

std::string matrix_statement(const Dialect& dialect, const Interface& interface,
                             std::span<const Array> arrays, const Node& node,
                             Expressions operands) {
  const auto how = node.get<Native>();
  const bool moves = node.operand(0)->type.is_address();
  const Type element = element_type(interface.fragments[node.operand(moves ? 1 : 0)->attribute]);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!moves || i == 1)
      operands[i] = Expression::named(fragment_name(interface, node.operand(i)->attribute));
  }
  if (moves) {
    const Array& array = arrays[node.operand(0)->type.memory];
    if (array.stored != element)
      operands[0] = cast(dialect, array, operands[0], dialect.type(element));
    const Node& stride = *node.operand(2);
    operands[2] = stride.is_constant()
                      ? constant(dialect, i32, stride.attribute / element.bytes())
                      : apply(dialect, dialect.operations, Op::udiv,
                              {operands[2], constant(dialect, i32, element.bytes())}, i32, i32);
  }
  const auto row = std::ranges::find(dialect.matrices, how.instruction,
                                     &std::pair<Instruction, std::string_view>::first);
  if (row == dialect.matrices.end())
    internal_error(fmt::format("the dialect has no {}", info(how.instruction).name));
  return spell({node.op, row->second}, operands,
               {{"type", dialect.type(element)},
                {"transposed", how.transposed != 0 ? "true" : "false"}})
      .text;
}

}  // namespace tessel::source
