#include <tessel/lang/threads.hpp>

#include <tessel/lang/operators.hpp>

#include "lang/values.hpp"

namespace tessel {
namespace {

using lang::Op;
using lang::Tracer;

U32 position(Op op, Axis axis = Axis::x) {
  Tracer& tracer = Tracer::current();
  lang::Node* leaf = tracer.emit(op, ir::i32, {}, static_cast<std::uint64_t>(axis));
  return U32(lang::hold(tracer, lang::Kind::u32, leaf));
}

}  // namespace

U32 global_id(Axis axis) {
  const U32 first = block_id(axis) * block_size(axis);
  return first + thread_id(axis);
}

U32 block_id(Axis axis) { return position(Op::block_id, axis); }
U32 thread_id(Axis axis) { return position(Op::thread_id, axis); }
U32 block_count(Axis axis) { return position(Op::block_count, axis); }
U32 lane_id() { return position(Op::lane_id); }
U32 warp_id() { return position(Op::warp_id); }

unsigned block_size() { return Tracer::current().interface().block_size(); }
unsigned block_size(Axis axis) {
  return Tracer::current().interface().block.at(static_cast<std::size_t>(axis));
}
unsigned warp_size() { return Tracer::current().interface().warp_size; }
unsigned warp_count() { return Tracer::current().interface().warp_count(); }
const Features& features() { return Tracer::current().settings().features; }

void barrier(SourceLocation where) {
  Tracer& tracer = Tracer::at(where);
  tracer.emit(Op::barrier, ir::none, {}, tracer.add_site({where, {}, {}}));
}

void warp_barrier() { Tracer::current().emit(Op::warp_barrier, ir::none); }

void fence(MemoryOrder order, Scope scope) {
  Tracer::current().emit(Op::fence, ir::none, {}, ir::encode(ir::Atomic{Op::store, order, scope}));
}

detail::Handle detail::assume_uniform(const Operand& value) {
  Tracer& tracer = Tracer::current();
  lang::Node* own = lang::read(tracer, value, value.kind);
  return lang::hold(tracer, value.kind, tracer.emit(Op::assume_uniform, own->type, {own}));
}

}  // namespace tessel
