#include "passes/address_parts.hpp"

#include <algorithm>

namespace tessel::passes {
namespace {

using namespace ir;

/// Neighbours of a far element still share a register if this many low bits of its index move.
constexpr unsigned neighbourhood_bits = 10;

/// The part of the constant in `variable + constant` that can be added after the index is extended.
std::int64_t movable_part(const Node& variable, std::int64_t constant, Stride stride,
                          const Memory& memory, bool stays_within) {
  const bool cannot_wrap = stays_within && memory.space != Space::global
                               ? variable.is_non_negative() && constant > 0
                               : memory.is_compact() || variable.type == i64;
  const std::int64_t reach = max_displacement / stride.bytes;
  if (cannot_wrap && constant > -reach && constant < reach) return constant;
  // Adding bits that are zero in the variable carries nothing.
  const unsigned bits = std::min<unsigned>(variable.zero_bits, neighbourhood_bits);
  return constant & ((std::int64_t{1} << bits) - 1);
}

void displace(AddressParts& parts, std::uint64_t bytes) {
  parts.displacement = i64.as_signed(static_cast<std::uint64_t>(parts.displacement) + bytes);
}

}  // namespace

AddressParts split_address(const Function& function, const Node& address, bool stays_within) {
  if (address.op != Op::offset && address.op != Op::displace) return {{&address, {}}};
  AddressParts parts = split_address(function, *address.operand(0), stays_within);
  if (address.op == Op::displace) {
    displace(parts, address.attribute);
    return parts;
  }

  const Memory& memory = function.memory_of(address);
  const Node* variable = address.operand(1);
  std::uint64_t addend = 0;
  auto stride = address.get<Stride>();
  if (memory.is_compact()) stride.is_signed = 1;
  if (variable->op == Op::add && variable->operand(1)->is_constant()) {
    addend = variable->operand(1)->attribute;
    variable = variable->operand(0);
    const auto moved = static_cast<std::uint64_t>(
        movable_part(*variable, variable->type.as_signed(addend), stride, memory, stays_within));
    addend = (addend - moved) & variable->type.mask();
    displace(parts, moved * stride.bytes);
  }
  parts.varying.terms.push_back({variable, addend, encode(stride)});
  return parts;
}

}  // namespace tessel::passes
