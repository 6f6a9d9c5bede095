// The attributes that have several fields. Each packs into a node's 64 bits.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include <tessel/ir/features.hpp>

#include "ir/operations.hpp"

namespace tessel::ir {

/// Of `offset`: the index is extended to 64 bits, and then multiplied.
struct Stride {
  std::uint16_t bytes;
  std::uint16_t is_signed;
};

/// Of `load` and `store`.
struct Access {
  /// A power of two that divides the address. It may be less than the size of the value.
  std::uint32_t alignment;
};

/// Of atomic operations and `fence`. Their addresses are aligned.
struct Atomic {
  /// For `atomic_update`: add, fadd, a minimum or maximum, a bitwise operation, or store.
  Op combine;
  MemoryOrder order;
  Scope scope;
};

/// Of `warp_reduce` and `warp_scan`, which take types of 32 or 64 bits.
struct Collective {
  /// add, mul, fadd, fmul, a minimum or a maximum.
  Op combine;
  /// The lanes in each group.
  std::uint8_t width;
  /// For a scan: whether it leaves out the lane's own value. Over no lanes it gives the identity.
  bool exclusive;
};

/// Of `dot4`: whether the bytes of each operand are signed.
struct ByteSigns {
  bool first;
  bool second;
};

/// Of `loop`. Its operands are the initial carried values, and then the LoopBounds of a counted
/// loop.
struct Loop {
  bool counted = false;
  /// Whether the index compares as a signed number.
  bool is_signed = false;
};

template <class A>
concept Attribute = std::has_unique_object_representations_v<A> && sizeof(A) <= 8;

template <Attribute A>
std::uint64_t encode(const A& attribute) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &attribute, sizeof attribute);
  return bits;
}

template <Attribute A>
A decode(std::uint64_t bits) {
  A attribute;
  std::memcpy(static_cast<void*>(&attribute), &bits, sizeof attribute);
  return attribute;
}

}  // namespace tessel::ir
