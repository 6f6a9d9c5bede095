#include "lang/tracing.hpp"

#include <tessel/lang/language.hpp>

#include "lang/values.hpp"

namespace tessel::lang {
namespace {

using namespace ir;

Node* next_slot(Tracer& tracer, Type type) {
  return tracer.emit(Op::parameter, type, {}, tracer.interface().slot_count++);
}

Handle make_scalar(Tracer& tracer, Kind kind) {
  const Type type = register_type(kind);
  const bool is_word = detail::byte_size(kind) >= 4;
  return hold(tracer, kind,
              is_word ? next_slot(tracer, type) : from_word(tracer, next_slot(tracer, i32), kind));
}

Handle make_parameter(Tracer& tracer, const Parameter& parameter, Bounds bounds) {
  if (parameter.form == Parameter::Form::scalar) return make_scalar(tracer, parameter.type.kind);
  Interface& interface = tracer.interface();
  const detail::ElementType type = parameter.type;
  const std::uint32_t memory = interface.add_memory(
      {.alignment = type.alignment, .slot = interface.slot_count++, .contents = {}});
  // Until a launch says otherwise, each buffer may overlap the first.
  interface.memories[memory].alias_group = report_memory + 1;
  Node* first = tracer.emit(Op::base, Type::address_in(memory));
  if (parameter.form == Parameter::Form::slice) {
    if (bounds == Bounds::checked) interface.memories[memory].counted_bytes = type.bytes;
    return tracer.add(
        {parameter.type.kind, Run{first, next_slot(tracer, i32), type.alignment, type.bytes}});
  }
  Strided tensor{first, type, {}, {}};
  for (unsigned dimension = 0; dimension < parameter.rank; ++dimension) {
    tensor.shape.push_back(next_slot(tracer, i32));
    Node* stride = next_slot(tracer, i32);
    const unsigned known = parameter.strides.at(dimension);
    tensor.strides.push_back(known != 0 ? tracer.constant(i32, known) : stride);
  }
  return tracer.add({parameter.type.kind, std::move(tensor)});
}

void exit_outside_cover(Tracer& tracer) {
  for (const Axis axis : {Axis::x, Axis::y, Axis::z}) {
    if (block_size(axis) == 1) continue;
    Node* extent = tracer.emit(Op::parameter, i32, {}, cover_slot + static_cast<unsigned>(axis));
    Node* id = read(tracer, global_id(axis), Kind::u32);
    tracer.emit(Op::exit_if, none, {tracer.binary(Op::ule, extent, id)});
  }
}

}  // namespace

Traced trace(const Settings& settings, const std::function<void()>& body) {
  Tracer tracer(settings);
  for (const Parameter& parameter : settings.parameters) {
    tracer.parameters.push_back(make_parameter(tracer, parameter, settings.bounds));
  }
  if (settings.covering) exit_outside_cover(tracer);
  body();
  return tracer.finish();
}

}  // namespace tessel::lang
