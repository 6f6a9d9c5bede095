// The instructions behind `Op::native`. The tracer emits one only if the target has it, and none is
// ever moved or removed. A fragment is an i32 constant: a position in `Interface::fragments`.
#pragma once

#include "ir/function.hpp"

namespace tessel::ir {

// X(name, reach, a bit for each address operand that it writes).
#define TESSEL_INSTRUCTIONS(X)                                                              \
  X(prefetch, thread, 0)     /* address, which may be invalid */                            \
  X(fragment_get, thread, 0) /* fragment -> i32. PTX only */                                \
  X(fragment_set, thread, 0) /* fragment, i32. PTX only */                                  \
  X(fragment_clear, warp, 0) /* fragment */                                                 \
  X(fragment_copy, warp, 0)  /* target, source */                                           \
  X(fragment_load, warp, 0)  /* PTX: a lane's row, 4 fragments. Shaders: address, */        \
  X(fragment_store, warp, 1) /* fragment, stride in bytes. PTX stores 4 words */            \
  X(multiply, warp, 0)       /* the fragments of the sum, the left and the right */         \
  X(copy_async, others, 1)   /* target, source, how many of 16 bytes are not zeros */       \
  X(commit_copies, others, 0)                                                               \
  X(wait_for_copies, others, 0) /* number: the groups that may go on */                     \
  X(barrier_start, others, 1)   /* barrier; number: its arrivals */                         \
  X(barrier_publish, others, 0)                                                             \
  X(barrier_arrive, others, 1)    /* barrier */                                             \
  X(barrier_expect, others, 1)    /* barrier, bytes */                                      \
  X(barrier_arrive_in, others, 1) /* barrier, block */                                      \
  X(barrier_test, others, 0)      /* barrier, parity -> i1 */                               \
  X(tensor_load, others, 3)       /* target, barrier, buffer, blocks or 0, coordinates */   \
  X(tensor_store, others, 1)      /* buffer, source, coordinates; number: the tensor map */ \
  X(bulk_load, others, 3)         /* target, barrier, source, bytes */                      \
  X(bulk_store, others, 1)        /* target, source, bytes */                               \
  X(commit_bulk, others, 0)                                                                 \
  X(wait_for_bulk, others, 0) /* number: the groups that may go on reading */               \
  X(bulk_fence, others, 0)                                                                  \
  X(group_begin, warp, 0)                                                                   \
  X(group_multiply, warp, 0) /* i1 adds, right, left, sum; see below. number: columns */    \
  X(group_commit, warp, 0)                                                                  \
  X(group_wait, others, 0)   /* number: the groups that may go on */                        \
  X(grow_registers, warp, 0) /* number: a thread's registers */                             \
  X(shrink_registers, warp, 0)                                                              \
  X(team_wait, others, 0) /* the barrier's number; number: its threads */                   \
  X(team_arrive, others, 0)                                                                 \
  X(elect, warp, 0) /* -> i1 */                                                             \
  X(cluster_barrier, others, 0)                                                             \
  X(cluster_load, others, 0)      /* address, block -> i32 */                               \
  X(cluster_store, others, 1)     /* address, block, i32 */                                 \
  X(assembly, others, 0xffffffff) /* any operands; number: its place in the Interface */    \
  X(assembly_result, thread, 0)   /* -> the latest assembly's result with this number */

// An operand of `group_multiply` in shared memory is its address, the bytes in a row of one of its
// panels, and the bytes from one panel to the next. Otherwise it is four fragments.

enum class Instruction : std::uint8_t {
#define TESSEL_ENUMERATOR(name, reach, written) name,
  TESSEL_INSTRUCTIONS(TESSEL_ENUMERATOR)
#undef TESSEL_ENUMERATOR
};

/// Whom an instruction concerns.
enum class Reach : std::uint8_t {
  thread,
  warp,    ///< All lanes of a warp reach it together.
  others,  ///< It synchronises, or works on memory beside the thread.
};

struct InstructionInfo {
  std::string_view name;
  Reach reach;
  std::uint32_t written;
};

inline constexpr InstructionInfo instruction_table[] = {
#define TESSEL_ROW(name, reach, written) {#name, Reach::reach, written},
    TESSEL_INSTRUCTIONS(TESSEL_ROW)
#undef TESSEL_ROW
};

constexpr const InstructionInfo& info(Instruction instruction) {
  return instruction_table[static_cast<std::size_t>(instruction)];
}

/// The attribute of `native`.
struct Native {
  Instruction instruction;
  /// Of a product's left and right operands.
  MatrixFormat left = {};
  MatrixFormat right = {};
  /// A bit for each matrix whose rows in memory are not those that the hardware expects: bit 0 for
  /// the only or the left one, and bit 1 for the right.
  std::uint8_t transposed = 0;
  std::uint32_t number = 0;
};

inline bool is(const Node& node, Instruction instruction) {
  return node.op == Op::native && node.get<Native>().instruction == instruction;
}

}  // namespace tessel::ir
