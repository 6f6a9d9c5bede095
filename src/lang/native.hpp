// Between the language's values and the operands of `native` instructions.
#pragma once

#include <tessel/lang/math.hpp>
#include <tessel/lang/threads.hpp>

#include "ir/native.hpp"
#include "lang/vectors.hpp"

namespace tessel::lang {

using ir::Instruction;

inline Node* emit_native(const ir::Native& how, ir::Operands operands = {},
                         ir::Type result = ir::none) {
  return Tracer::current().emit(Op::native, result, operands, ir::encode(how));
}

inline Node* word_of(const Operand& value) { return read(Tracer::current(), value, Kind::u32); }
inline Node* flag_of(const Bool& value) { return read(Tracer::current(), value, Kind::boolean); }

template <Element T>
Val<T> value_of(Node* node) {
  return Val<T>(hold(Tracer::current(), detail::kind_of<T>, node));
}

/// A new variable with this value, converted.
inline Operand converted(const Operand& value, Kind kind) {
  return {kind, detail::declare(kind, value)};
}

/// The tracer, once the device is known to have the feature with this name.
inline Tracer& tracer_with(bool Features::* feature, const char* name, SourceLocation where) {
  Tracer& tracer = Tracer::at(where);
  if (!(tracer.settings().features.*feature)) {
    tracer.refuse("this device lacks this operation; ask features().{} first", name);
  }
  return tracer;
}

inline Bool is_aligned(Node* address, unsigned bytes = 16) {
  Node* excess = Tracer::current().emit(Op::misalignment, ir::i32, {address}, bytes);
  return value_of<unsigned>(excess) == 0U;
}

/// The address of an element, once it is known to exist and to lie in this space.
Node* address_of(Tracer& tracer, Handle place, std::initializer_list<ir::Space> spaces,
                 const char* expected);

}  // namespace tessel::lang
