#include "lang/atomic.hpp"

#include "lang/values.hpp"

namespace tessel::detail {
namespace {

using namespace lang;

Node* atomic_address(Tracer& tracer, const Entity& entity) {
  const auto* place = std::get_if<Place>(&entity.content);
  if (place == nullptr || tracer.function().memory_of(*place->address).space == ir::Space::local) {
    tracer.refuse(
        "an atomic operation needs an element of a buffer or of shared memory, as in "
        "atomic_add(s[i], 1); no other thread can see a variable or an Array");
  }
  if (byte_size(entity.kind) == 8 && !tracer.settings().features.atomics64) {
    tracer.refuse(
        "this device has no atomic operations on 64 bits; use 32, or ask features().atomics64 "
        "first");
  }
  Node* address = reach(tracer, *place);
  if (const unsigned bytes = byte_size(entity.kind); place->alignment < bytes) {
    Node* excess = tracer.emit(Op::misalignment, ir::i32, {address}, bytes);
    require(tracer, tracer.binary(Op::eq, excess, std::uint64_t{0}),
            fmt::format("the element of an atomic operation must be aligned to {} bytes", bytes));
  }
  return address;
}

}  // namespace

Handle atomic(Op op, Operation combine, Handle place, std::initializer_list<Operand> operands,
              MemoryOrder order, tessel::Scope scope) {
  return atomic_on(op, combine, place, operands, order, scope);
}

Handle atomic_on(Op op, Operation combine, Handle place, std::span<const Operand> operands,
                 MemoryOrder order, tessel::Scope scope) {
  Tracer& tracer = Tracer::current();
  const Entity& entity = tracer.find(place);
  const Kind kind = entity.kind;
  Op how = operation_for(combine, kind);
  // What only moves bits is done on integers.
  const bool on_bits = how == Op::store;
  ir::Values inputs = {nullptr};
  for (const Operand& operand : operands) {
    Node* value = read(tracer, operand, kind);
    inputs.push_back(on_bits ? to_word(tracer, value, kind) : value);
  }
  if (how == Op::sub) {
    inputs[1] = tracer.binary(Op::sub, tracer.constant(inputs[1]->type, 0), inputs[1]);
    how = Op::add;
  } else if (how == Op::fsub) {
    inputs[1] = tracer.emit(Op::fneg, inputs[1]->type, {inputs[1]});
    how = Op::fadd;
  }
  inputs[0] = atomic_address(tracer, entity);

  const std::uint64_t attribute = ir::encode(ir::Atomic{how, order, scope});
  if (op == Op::atomic_store) {
    tracer.emit(op, ir::none, inputs, attribute);
    return {};
  }
  const ir::Type type = on_bits ? ir::integer_of_width(8 * byte_size(kind)) : register_type(kind);
  Node* old = tracer.emit(op, type, inputs, attribute);
  return hold(tracer, kind, on_bits ? from_word(tracer, old, kind) : old);
}

}  // namespace tessel::detail
