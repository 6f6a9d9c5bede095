// A shader has typed arrays where a kernel has bytes. Each memory is given the type of its cells,
// addresses become numbers, and an access of another size is made from whole cells.
#include <algorithm>
#include <numeric>

#include "ir/halves.hpp"
#include "ir/rewriter.hpp"
#include "lower/accesses.hpp"
#include "lower/shader/shader.hpp"
#include "support/failure.hpp"
#include "support/rounding.hpp"

namespace tessel::lower::shader {
namespace {

using namespace ir;

/// How one array or binding is used.
struct Array {
  std::vector<Type> accessed;
  /// The sizes in bytes of its atomic operations, as a set of bits.
  unsigned atomic_sizes = 0;
  /// Its addresses count steps of this many bytes.
  std::uint64_t unit = 0;
  bool is_written = false;
  /// Whether its loads and stores become atomic.
  bool is_coherent = false;
};

struct Plan {
  /// By memory: the one whose array holds it. Buffers that may overlap share a binding.
  std::vector<std::uint32_t> holders;
  std::vector<Array> arrays;
};

Type cell_for(const Array& array, bool has_all_widths) {
  if (array.atomic_sizes == (4 | 8)) {
    fail<TraceError>({},
                     "this device cannot mix atomic operations of 32 and 64 bits in one Shared "
                     "array; use two arrays");
  }
  if (array.atomic_sizes == 8) return i64;
  if (array.atomic_sizes == 4 || array.is_coherent) return i32;
  const Type first = array.accessed.front();
  const auto all = [&](const auto& part) {
    return std::ranges::all_of(array.accessed,
                               [&](Type type) { return part(type) == part(first); });
  };
  const bool is_offered = first.bits() == 32 || has_all_widths;
  if (is_offered && all(std::identity())) return first;
  if (is_offered && all([](Type type) { return type.element(); })) return first.element();
  return i32;
}

bool is_private(const Interface& interface, std::uint32_t number) {
  const Memory& memory = interface.memories[number];
  return memory.space == Space::local ||
         (interface.scratch && memory.slot == interface.scratch->slot);
}

Plan plan_for(const Function& kernel, const ShaderProfile& profile, bool lacks_fence,
              Interface& interface) {
  std::vector<Memory>& memories = interface.memories;
  Plan plan{{}, std::vector<Array>(memories.size())};
  for (std::uint32_t i = 0; i < memories.size(); ++i) {
    const bool is_buffer = memories[i].space == Space::global;
    plan.holders.push_back(is_buffer ? memories[i].alias_group : i);
    std::uint64_t& unit = plan.arrays[plan.holders[i]].unit;
    if (is_buffer && i != report_memory) unit = std::gcd(unit, memories[i].alignment);
  }
  walk(kernel.body(), [&](const Node& node) {
    if (node.operands.empty() || !node.operand(0)->type.is_address()) return;
    Array& array = plan.arrays[plan.holders[node.operand(0)->type.memory]];
    if (node.op == Op::offset) array.unit = std::gcd(array.unit, node.get<Stride>().bytes);
    // Only powers of two matter, so a negative displacement counts as it is.
    if (node.op == Op::displace) array.unit = std::gcd(array.unit, node.attribute);
    if (!accesses_memory(node.op)) return;
    array.accessed.push_back(accessed_type(node));
    array.is_written |= node.op != Op::load;
    if (info(node.op).effect == Effect::synchronizes)
      array.atomic_sizes |= accessed_type(node).bytes();
  });
  for (std::uint32_t i = 0; i < memories.size(); ++i) {
    Array& array = plan.arrays[i];
    if (memories[i].space == Space::global && profile.has_addresses) continue;
    if (array.accessed.empty() || i == report_memory) array.accessed.push_back(i32);
    array.is_coherent = lacks_fence && array.is_written && !is_private(interface, i);
    memories[i].cell = cell_for(array, profile.has_all_widths);
    array.unit = std::gcd(array.unit, memories[i].cell.bytes());
    if (memories[i].space == Space::global) continue;
    // A merged load may reach past the last element.
    const std::uint64_t widest = std::max(
        std::ranges::max(array.accessed, {}, &Type::bytes).bytes(), memories[i].cell.bytes());
    memories[i].bytes = std::max(divide_up(memories[i].bytes, widest), std::uint64_t{1}) * widest;
  }
  return plan;
}

class Cells final : public Rewriter {
 public:
  Cells(const Function& source, Builder& builder, const Plan& plan)
      : Rewriter(source, builder), plan_(plan) {
    for (const Node* leaf : source.leaves()) {
      if (!is_in_array(*leaf)) continue;
      const Memory& memory = source.memory_of(*leaf);
      const bool has_offset = memory.space == Space::global && memory.contents == nullptr &&
                              memory.alignment != start_of_binding &&
                              leaf->type.memory != report_memory;
      Node* start =
          has_offset ? builder.make(Op::parameter, i32, {}, memory.slot) : builder.constant(i32, 0);
      bind(leaf, builder.binary(Op::udiv, start, unit_of(*leaf)));
    }
  }

 private:
  /// A place in an array.
  struct Place {
    std::uint32_t memory;
    Type cell;
    std::uint64_t unit;
    Node* position;
  };

  std::uint32_t holder_of(const Node& address) const { return plan_.holders[address.type.memory]; }
  std::uint64_t unit_of(const Node& address) const { return plan_.arrays[holder_of(address)].unit; }
  Type cell_of(const Node& address) const {
    return builder().function().interface.memories[holder_of(address)].cell;
  }
  bool is_in_array(const Node& node) const {
    return node.type.is_address() && cell_of(node) != none;
  }

  Node* rewrite(const Node& node) override {
    if (node.op == Op::select && is_in_array(node)) {
      const Values operands = mapped(node.operands);
      return builder().select(operands[0], operands[1], operands[2]);
    }
    if (node.structure != nullptr || node.operands.empty() || !is_in_array(*node.operand(0))) {
      return Rewriter::rewrite(node);
    }
    Builder& b = builder();
    const Node& address = *node.operand(0);
    const Place place{holder_of(address), cell_of(address), unit_of(address), mapped(&address)};
    switch (node.op) {
      case Op::offset: {
        Node* index = b.make(Op::trunc, i32, {mapped(node.operand(1))});
        return b.binary(Op::add, place.position,
                        b.binary(Op::mul, index, node.get<Stride>().bytes / place.unit));
      }
      case Op::displace: return b.binary(Op::add, place.position, node.attribute / place.unit);
      case Op::misalignment: return byte_within(place, node.attribute);
      case Op::load: return load(place, node.type, 0);
      case Op::store: store(place, mapped(node.operand(1)), 0); return nullptr;
      default: return on_whole_cell(place, node);
    }
  }

  Node* byte_within(const Place& place, std::uint64_t bytes) {
    return builder().binary(Op::bit_and, builder().binary(Op::mul, place.position, place.unit),
                            bytes - 1);
  }

  /// The cell that holds the byte at this distance from an access, which is aligned to its size.
  Node* cell_at(const Place& place, unsigned byte) {
    Builder& b = builder();
    Node* index = b.binary(Op::udiv, place.position, place.cell.bytes() / place.unit);
    index = b.binary(Op::add, index, byte / place.cell.bytes());
    Node* first = b.base(place.memory);
    const Stride stride{static_cast<std::uint16_t>(place.cell.bytes()), 0};
    return b.make(Op::offset, first->type, {first, index}, encode(stride));
  }

  /// Where in its cell that byte starts, in bits.
  Node* shift_at(const Place& place, unsigned byte) {
    Builder& b = builder();
    Node* within =
        b.binary(Op::add, byte_within(place, place.cell.bytes()), byte % place.cell.bytes());
    return b.make(Op::zext, place.cell, {b.binary(Op::mul, within, 8)});
  }

  Node* access_cell(const Place& place, Op op, Operands operands) {
    const Type type = op == Op::load ? place.cell : none;
    if (!plan_.arrays[place.memory].is_coherent) {
      return builder().make(op, type, operands, encode(Access{place.cell.bytes()}));
    }
    return builder().make(op == Op::load ? Op::atomic_load : Op::atomic_store, type, operands,
                          encode(Atomic{Op::store, MemoryOrder::relaxed, Scope::device}));
  }

  Node* load(const Place& place, Type type, unsigned byte) {
    Builder& b = builder();
    const Type cell = place.cell;
    if (type.is_vector() && type != cell) {
      Values lanes;
      for (unsigned at = 0; at < type.bytes(); at += type.bits() / 8) {
        lanes.push_back(load(place, type.element(), at));
      }
      return b.make(Op::pack, type, lanes);
    }
    Node* value = access_cell(place, Op::load, {cell_at(place, byte)});
    if (type.bits() > cell.bits()) {
      value = join_halves(b, value, load(place, i32, byte + 4));
    } else if (type.bits() < cell.bits()) {
      value = b.make(Op::trunc, integer_of_width(type.bits()),
                     {b.binary(Op::lshr, value, shift_at(place, byte))});
    }
    return b.make(Op::bitcast, type, {value});
  }

  void store(const Place& place, Node* value, unsigned byte) {
    Builder& b = builder();
    const Type type = value->type;
    if (type.is_vector() && type != place.cell) {
      for (unsigned lane = 0; lane < type.lanes; ++lane) {
        store(place, b.make(Op::extract, type.element(), {value}, lane), lane * type.bits() / 8);
      }
    } else if (type.bits() == place.cell.bits()) {
      access_cell(place, Op::store,
                  {cell_at(place, byte), b.make(Op::bitcast, place.cell, {value})});
    } else if (type.bits() > place.cell.bits()) {
      Node* bits = b.make(Op::bitcast, i64, {value});
      store(place, low_half(b, bits), byte);
      store(place, high_half(b, bits), byte + 4);
    } else {
      store_part(place, b.make(Op::bitcast, integer_of_width(type.bits()), {value}), byte);
    }
  }

  /// Other threads may be storing to the rest of the cell.
  void store_part(const Place& place, Node* value, unsigned byte) {
    Builder& b = builder();
    const Type cell = place.cell;
    Node* address = cell_at(place, byte);
    Node* shift = shift_at(place, byte);
    Node* bits = b.binary(Op::shl, b.make(Op::zext, cell, {value}), shift);
    Node* part = b.binary(Op::shl, b.constant(cell, value->type.mask()), shift);
    Node* rest = b.binary(Op::bit_xor, part, cell.mask());
    if (is_private(b.function().interface, place.memory)) {
      const std::uint64_t access = encode(Access{cell.bytes()});
      Node* kept = b.binary(Op::bit_and, b.make(Op::load, cell, {address}, access), rest);
      b.make(Op::store, none, {address, b.binary(Op::bit_or, kept, bits)}, access);
      return;
    }
    for (const auto& [combine, operand] :
         {std::pair(Op::bit_and, rest), std::pair(Op::bit_or, bits)}) {
      b.make(Op::atomic_update, cell, {address, operand},
             encode(Atomic{combine, MemoryOrder::relaxed, Scope::device}));
    }
  }

  /// An atomic operation, or the load or the store of a matrix.
  Node* on_whole_cell(const Place& place, const Node& node) {
    Values operands = mapped(node.operands);
    operands[0] = cell_at(place, 0);
    // NVIDIA has no instruction for the wider or float updates of shared memory. Where its own loop
    // for one starts one of ours, it joins the two and lets lanes pass a barrier early.
    const bool is_looped = node.op == Op::atomic_update && node.type != i32 &&
                           node.get<Atomic>().combine != Op::store &&
                           source().memory_of(*node.operand(0)).space == Space::shared;
    if (is_looped) {
      return update_by_exchange(builder(), operands[0], operands[1], node.get<Atomic>());
    }
    return builder().make(node.op, node.type, operands, node.attribute);
  }

  const Plan& plan_;
};

}  // namespace

Function assign_cells(const Function& kernel, const ShaderProfile& profile, bool lacks_fence) {
  Interface interface = kernel.interface;
  const Plan plan = plan_for(kernel, profile, lacks_fence, interface);
  return rebuild_as<Cells>(std::move(interface), kernel, plan);
}

}  // namespace tessel::lower::shader
