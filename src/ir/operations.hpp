// The columns of the table of operations in <tessel/ir/op.hpp>.
#pragma once

#include <cstddef>
#include <string_view>

#include <tessel/ir/op.hpp>

namespace tessel::ir {

using detail::Op;

/// The operands and the result that the verifier demands.
enum class Signature : std::uint8_t {
  leaf,           ///< No operands. It belongs to no region, and is available in all.
  integer1,       ///< (T) -> T, for i32 or i64.
  integer2,       ///< (T, T) -> T, for i32 or i64.
  integer3,       ///< (i32, i32, i32) -> i32.
  saturating,     ///< (T, T) -> T, for integers of 8 bits or more.
  bitwise,        ///< (T, T) -> T, for i1, i32 or i64.
  integer_test,   ///< (T, T) -> i1. The builder leaves only eq, ult and slt.
  float_test,     ///< (F, F) -> i1. The builder leaves no fne.
  float1,         ///< (F) -> F.
  float2,         ///< (F, F) -> F.
  float3,         ///< (F, F, F) -> F.
  float_integer,  ///< (F, i32) -> F.
  conversion,     ///< (T) -> U.
  selection,      ///< (i1, T, T) -> T.
  packing,        ///< (T...) -> a vector of T.
  extraction,     ///< (a vector of T) -> T.
  rearranging,    ///< Each operation on whole vectors has a rule of its own.
  indexing,       ///< (address, i32 or i64) -> address.
  same1,          ///< (T) -> T.
  address_test,   ///< (address) -> i32.
  loading,        ///< (address) -> T.
  storing,        ///< (address, T).
  updating,       ///< (address, T) -> T.
  exchanging,     ///< (address, T, T) -> T, for i32 or i64.
  statement,      ///< No operands and no result.
  voting,         ///< (i1) -> i32 or i64.
  shuffling,      ///< (T, i32) -> T, for types of 32 or 64 bits.
  testing,        ///< (i1, i32 or i64...).
  reporting,      ///< (i64...) for `print`; the i32 halves of the details for `report`.
  native,         ///< See ir/native.hpp.
  structure,      ///< See Structure.
};

/// What keeps an operation in its place.
enum class Effect : std::uint8_t {
  pure,          ///< Nothing: it is total, so it may be computed anywhere.
  commutative,   ///< Pure, and its two operands may be swapped.
  reads,         ///< It reads memory, and only where it stands is its address known to be valid.
  writes,        ///< It writes memory.
  synchronizes,  ///< Other threads' writes may become visible here, or this thread's to them.
  convergent,    ///< Its result depends on which lanes reach it together.
  controls,      ///< It decides what runs, or the host sees it.
  bound,         ///< A structure defines it.
};

struct OperationInfo {
  std::string_view name;
  Signature signature;
  Effect effect;
};

inline constexpr OperationInfo operation_table[] = {
#define TESSEL_ROW(name, signature, effect) {#name, Signature::signature, Effect::effect},
    TESSEL_DETAIL_OPERATIONS(TESSEL_ROW)
#undef TESSEL_ROW
};

constexpr const OperationInfo& info(Op op) { return operation_table[static_cast<std::size_t>(op)]; }
constexpr bool is_pure(Op op) { return info(op).effect <= Effect::commutative; }
constexpr bool is_leaf(Op op) { return info(op).signature == Signature::leaf; }

constexpr bool is_comparison(Op op) {
  return info(op).signature == Signature::integer_test ||
         info(op).signature == Signature::float_test;
}

constexpr bool is_masked_access(Op op) { return op == Op::masked_load || op == Op::masked_store; }

/// Whether its first operand is an address that it reads or writes.
constexpr bool accesses_memory(Op op) {
  return info(op).signature >= Signature::loading && info(op).signature <= Signature::exchanging;
}

/// Roughly how many simple instructions it takes.
constexpr unsigned cost(Op op) {
  if (op >= Op::rsqrt && op <= Op::ldexp) return 24;
  const bool divides = (op >= Op::udiv && op <= Op::srem) || op == Op::fdiv || op == Op::sqrt;
  return divides ? 10 : 1;
}

}  // namespace tessel::ir
