#include "targets/ptx/memory.hpp"

#include <fmt/format.h>

namespace tessel::nvptx {
namespace {

using namespace ir;

std::string_view space_name(Space space) {
  constexpr std::string_view names[] = {"global", "shared", "local", "global"};
  return names[static_cast<int>(space)];
}

std::string_view scope_name(Scope scope) {
  constexpr std::string_view names[] = {"cta", "gpu", "sys"};
  return names[static_cast<int>(scope)];
}

/// Such as "u8" or "v4.f32".
std::string stored_type(const Emitter& out, Type type) {
  if (type == i8) return "u8";
  if (type.lanes == 1) return std::string(out.suffix(type));
  return fmt::format("v{}.{}", type.lanes, out.suffix(type.scalar));
}

/// The half of an order that an operation can have. Sequential consistency is a fence before it.
std::string_view order_name(MemoryOrder order, bool reads, bool writes) {
  const bool both = order >= MemoryOrder::acq_rel;
  const bool acquires = reads && (both || order == MemoryOrder::acquire);
  const bool releases = writes && (both || order == MemoryOrder::release);
  if (acquires) return releases ? "acq_rel" : "acquire";
  return releases ? "release" : "relaxed";
}

/// Such as "add.u32".
std::string update_name(Op combine, Type type) {
  const auto name = [&](std::string_view stem) { return fmt::format("{}{}", stem, type.bits()); };
  switch (combine) {
    case Op::add: return name("add.u");
    case Op::fadd: return name("add.f");
    case Op::umin: return name("min.u");
    case Op::umax: return name("max.u");
    case Op::smin: return name("min.s");
    case Op::smax: return name("max.s");
    case Op::bit_and: return name("and.b");
    case Op::bit_or: return name("or.b");
    case Op::bit_xor: return name("xor.b");
    case Op::store: return name("exch.b");
    default: internal_error(fmt::format("PTX has no atomic {}", info(combine).name));
  }
}

/// The hardware's f32 sum in global memory flushes subnormals, which Math::strict forbids.
void write_exact_sum(Emitter& out, const Node& node, const std::string& qualifiers) {
  const std::string place = out.place_at(node.operand(0));
  const std::string value = out.use(node.operand(1));
  const std::string& old = out.define(node);
  const std::string retry = out.new_label("retry");
  out.emit("ld.relaxed.{}.global.b32 {}, {}", scope_name(node.get<Atomic>().scope), old, place);
  out.place(retry);
  out.emit("add.rn.f32 %t, {}, {}", old, value);
  out.emit("atom.{}.cas.b32 %t, {}, {}, %t", qualifiers, place, old);
  out.emit("setp.ne.b32 %q, %t, {0}; mov.b32 {0}, %t; @%q bra {1}", old, retry);
}

/// Shared memory has no instruction for these updates, so the assembler writes a loop. If that is
/// the first thing in a loop of ours it joins the two, and lets a lane that has finished pass the
/// next barrier for its whole warp (CUDA 13.0). A load that it may not remove keeps them apart.
void separate_from_loop_head(Emitter& out, const Node& update) {
  const bool is_emulated = update.type != i32 && update.get<Atomic>().combine != Op::store;
  if (is_emulated)
    out.emit("ld.volatile.shared.b32 %t, [{}]",
             out.arrays.address_of(update.operand(0)->type.memory));
}

Names define_lanes(Emitter& out, const Node& load) {
  if (load.type.lanes == 1) return {out.define(load)};
  Names& elements = out.elements(load);
  while (elements.size() < load.type.lanes) elements.push_back(out.new_register(load.type));
  return elements;
}

std::string load_into(Emitter& out, const Node& load, const Names& lanes) {
  const Memory& memory = out.function.memory_of(*load.operand(0));
  const bool is_read_only =
      memory.space == Space::constant ||
      (memory.space == Space::global && !out.function.body().summary.may_write(memory));
  return fmt::format("ld.{}{}{}.{} {}, {}", space_name(memory.space),
                     memory.is_streamed ? ".cs" : "", is_read_only ? ".nc" : "",
                     stored_type(out, load.type),
                     lanes.size() == 1 ? lanes[0] : fmt::format("{{{}}}", fmt::join(lanes, ", ")),
                     out.place_at(load.operand(0)));
}

/// Sets %q if the load lies in an element of its slice. Returns false unless it has such an index.
bool test_index(Emitter& out, const Node& load) {
  const Node* address = load.operand(0);
  const Memory& memory = out.function.memory_of(*address);
  const std::uint64_t bytes = address->op == Op::displace ? address->attribute : 0;
  if (address->op == Op::displace) address = address->operand(0);
  if (address->op != Op::offset || address->operand(0)->op != Op::base) return false;
  const auto stride = address->get<Stride>();
  // The sum below wraps as a signed index does.
  const bool is_plain = address->operand(1)->type == i32 && stride.bytes == memory.counted_bytes &&
                        (stride.is_signed != 0 ? memory.is_compact() && bytes <= max_displacement
                                               : bytes < stride.bytes) &&
                        bytes % stride.bytes + load.type.bytes() <= stride.bytes;
  if (!is_plain) return false;
  const std::string index = out.new_register(i32);
  out.emit("add.s32 {}, {}, {}", index, out.use(address->operand(1)), bytes / stride.bytes);
  out.emit("ld.param.b32 %t, [slots+{}]; setp.lt.u32 %q, {}, %t", 8 * (memory.slot + 1), index);
  return true;
}

/// The same for any address. A merged load may reach past either end, so one byte inside is enough.
void test_address(Emitter& out, const Node& load) {
  const Memory& memory = out.function.memory_of(*load.operand(0));
  const unsigned last_byte = load.type.bytes() - 1;
  const std::string address = out.use(load.operand(0));
  const std::string distance = out.new_register(i64);
  out.emit("ld.param.b64 %td, [slots+{}]; cvta.to.global.u64 %td, %td", 8 * memory.slot);
  out.emit("sub.s64 {0}, {1}, %td; add.s64 {0}, {0}, {2}", distance, address, last_byte);
  out.emit("ld.param.b32 %t, [slots+{}]; mad.wide.u32 %td, %t, {}, {}", 8 * (memory.slot + 1),
           memory.counted_bytes, last_byte);
  out.emit("setp.lt.u64 %q, {}, %td", distance);
}

}  // namespace

void write_load(Emitter& out, const Node& load) {
  out.append(load_into(out, load, define_lanes(out, load)));
}

void write_load_within_buffer(Emitter& out, const Node& load) {
  const Names lanes = define_lanes(out, load);
  const std::string instruction = load_into(out, load, lanes);
  if (!test_index(out, load)) test_address(out, load);
  for (const std::string& lane : lanes)
    out.emit("mov.b{} {}, 0", std::max(16U, load.type.element().bits()), lane);
  out.emit("@%q {}", instruction);
}

void write_store(Emitter& out, const Node& store) {
  const Node& value = *store.operand(1);
  if (value.type.is_vector() && (value.is_constant() || value.op == Op::splat)) {
    out.elements(value).assign(value.type.lanes,
                               out.use(value.is_constant() ? &value : value.operand(0)));
  }
  const std::string source = value.type.lanes == 1
                                 ? out.use(&value)
                                 : fmt::format("{{{}}}", fmt::join(out.elements(value), ", "));
  const Memory& memory = out.function.memory_of(*store.operand(0));
  out.emit("st.{}{}.{} {}, {}", space_name(memory.space), memory.is_streamed ? ".cs" : "",
           stored_type(out, value.type), out.place_at(store.operand(0)), source);
}

void write_atomic(Emitter& out, const Node& node, bool is_read) {
  const auto [combine, order, scope] = node.get<Atomic>();
  const Space space = out.function.memory_of(*node.operand(0)).space;
  if (order == MemoryOrder::seq_cst) write_fence(out, node);
  const std::string_view semantics =
      order_name(order, node.op != Op::atomic_store, node.op != Op::atomic_load);
  // Only a block sees its shared memory, and ordering among its threads carries on from there.
  const std::string qualifiers =
      fmt::format("{}.{}.{}", semantics, scope_name(space == Space::shared ? Scope::block : scope),
                  space_name(space));
  if (node.op == Op::atomic_update && node.type == f32 && space == Space::global &&
      out.function.interface.math == Math::strict) {
    return write_exact_sum(out, node, qualifiers);
  }
  if (node.op == Op::atomic_update && space == Space::shared) separate_from_loop_head(out, node);

  const std::string place = out.place_at(node.operand(0));
  const Names values = out.use(node.operands.subspan(1));
  const unsigned width = node.type.bits();
  if (node.op == Op::atomic_load) {
    out.emit("ld.{}.b{} {}, {}", qualifiers, width, out.define(node), place);
  } else if (node.op == Op::atomic_store) {
    out.emit("st.{}.b{} {}, {}", qualifiers, node.operand(1)->type.bits(), place, values[0]);
  } else if (node.op == Op::compare_exchange) {
    out.emit("atom.{}.cas.b{} {}, {}, {}, {}", qualifiers, width, out.define(node), place,
             values[0], values[1]);
  } else if (is_read || combine == Op::store || semantics.starts_with("acq")) {
    out.emit("atom.{}.{} {}, {}, {}", qualifiers, update_name(combine, node.type), out.define(node),
             place, values[0]);
  } else {
    out.emit("red.{}.{} {}, {}", qualifiers, update_name(combine, node.type), place, values[0]);
  }
}

void write_fence(Emitter& out, const Node& fence) {
  const auto [combine, order, scope] = fence.get<Atomic>();
  if (order == MemoryOrder::relaxed) return;
  out.emit("fence.{}.{}", order == MemoryOrder::seq_cst ? "sc" : "acq_rel", scope_name(scope));
}

}  // namespace tessel::nvptx
