#include "ir/known_bits.hpp"

#include <algorithm>
#include <bit>

namespace tessel::ir {
namespace {

std::uint64_t filled(std::uint64_t value) {
  return value == 0 ? 0 : ~std::uint64_t{0} >> std::countl_zero(value);
}

/// The result may exceed what the type holds, if the operation can wrap.
std::uint64_t upper_bound(const Node& node, const Interface& interface) {
  const std::uint64_t any = ~std::uint64_t{0};
  const auto of = [&](std::size_t position) { return node.operand(position)->maximum; };
  const auto least = [&](std::size_t position) {
    return node.operand(position)->is_constant() ? of(position) : 0;
  };
  std::uint64_t result = 0;
  switch (node.op) {
    case Op::constant: return node.attribute;
    case Op::thread_id: return interface.block[node.attribute] - 1;
    case Op::lane_id: return interface.warp_size - 1;
    case Op::warp_id: return interface.warp_count() - 1;
    case Op::add: return __builtin_add_overflow(of(0), of(1), &result) ? any : result;
    case Op::mul: return __builtin_mul_overflow(of(0), of(1), &result) ? any : result;
    case Op::sub: return least(0) >= of(1) ? of(0) : any;
    case Op::udiv: return of(0) / std::max<std::uint64_t>(least(1), 1);
    case Op::urem: return std::min(of(0), of(1) - 1);
    case Op::lshr: return of(0) >> least(1) % node.type.bits();
    case Op::umin:
    case Op::bit_and: return std::min(of(0), of(1));
    case Op::umax:
    case Op::smin:
    case Op::smax: return std::max(of(0), of(1));
    case Op::bit_or:
    case Op::bit_xor: return filled(of(0) | of(1));
    case Op::popcount:
    case Op::leading_zeros:
    case Op::trailing_zeros: return node.type.bits();
    case Op::zext:
    case Op::trunc:
    case Op::splat:
    case Op::extract:
    case Op::permute:
    case Op::compress:
    case Op::assume_uniform: return of(0);
    case Op::pack:
    case Op::concatenate: return std::ranges::max(node.operands, {}, &Node::maximum)->maximum;
    case Op::mask_to_bits: return any >> (64 - node.operand(0)->type.lanes);
    case Op::select: return std::max(of(1), of(2));
    case Op::misalignment: return node.attribute - 1;
    default: return any;
  }
}

int low_zero_bits(const Node& node) {
  const auto of = [&](std::size_t position) -> int { return node.operand(position)->zero_bits; };
  switch (node.op) {
    case Op::constant: return std::countr_zero(node.attribute);
    case Op::add:
    case Op::sub:
    case Op::umin:
    case Op::umax:
    case Op::smin:
    case Op::smax:
    case Op::urem:
    case Op::bit_or:
    case Op::bit_xor: return std::min(of(0), of(1));
    case Op::mul: return of(0) + of(1);
    case Op::bit_and: return std::max(of(0), of(1));
    case Op::lshr:
      if (!node.operand(1)->is_constant()) return 0;
      return std::max(of(0) - static_cast<int>(node.operand(1)->attribute % node.type.bits()), 0);
    case Op::splat:
    case Op::shl:
    case Op::zext:
    case Op::sext:
    case Op::trunc:
    case Op::assume_uniform: return of(0);
    case Op::select: return std::min(of(1), of(2));
    default: return 0;
  }
}

void set(Node& node, std::uint64_t maximum, int zero_bits) {
  const int width = static_cast<int>(node.type.bits());
  node.zero_bits = static_cast<std::uint8_t>(std::min(zero_bits, width));
  node.maximum =
      zero_bits >= width ? 0 : std::min(maximum, node.type.mask()) >> zero_bits << zero_bits;
}

}  // namespace

void infer_known_bits(Node& node, const Interface& interface) {
  if (node.type.is_integer()) set(node, upper_bound(node, interface), low_zero_bits(node));
}

void infer_known_bits(Node& index, const LoopBounds& bounds, bool is_signed) {
  std::uint64_t maximum = index.type.mask();
  if (bounds.descending->is_constant(0) && (!is_signed || bounds.begin->is_non_negative())) {
    maximum = std::min(bounds.end->maximum - 1, is_signed ? maximum >> 1 : maximum);
  } else if (bounds.descending->is_constant(1) && (!is_signed || bounds.end->is_non_negative())) {
    maximum = bounds.begin->maximum;
  }
  set(index, maximum, std::min(bounds.begin->zero_bits, bounds.stride->zero_bits));
}

std::uint32_t known_alignment(const Node& address, const Interface& interface) {
  const auto lowered_by = [&](int zero_bits) {
    return std::min(known_alignment(*address.operand(0), interface), 1U << std::min(zero_bits, 16));
  };
  switch (address.op) {
    case Op::base: return interface.memories[address.type.memory].alignment;
    case Op::displace: return lowered_by(std::countr_zero(address.attribute));
    case Op::offset:
      return lowered_by(address.operand(1)->zero_bits +
                        std::countr_zero(address.get<Stride>().bytes));
    default: return 1;
  }
}

}  // namespace tessel::ir
