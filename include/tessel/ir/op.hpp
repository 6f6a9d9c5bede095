// The one table of IR operations. The language's templates name them, so it is a header; it is no
// part of the public interface.
#pragma once

#include <cstdint>

// X(name, signature, effect). src/ir/operations.hpp explains signatures and effects, and
// src/ir/attributes.hpp the attributes.
//
// Integers have no sign; operations do. Integer arithmetic is on i32 and i64 only and is total: it
// wraps, shift counts are taken modulo the width, and division by zero gives zero. Operations from
// `add` to `select` work lane by lane on vectors too, and a constant vector has equal lanes.
#define TESSEL_DETAIL_OPERATIONS(X)                                                                \
  X(constant, leaf, pure)    /* attribute: the bits, zero-extended */                              \
  X(parameter, leaf, pure)   /* attribute: the argument slot */                                    \
  X(base, leaf, pure)        /* the first address of the memory in its type */                     \
  X(thread_id, leaf, pure)   /* attribute: the axis */                                             \
  X(block_id, leaf, pure)    /* attribute: the axis */                                             \
  X(block_count, leaf, pure) /* attribute: the axis */                                             \
  X(lane_id, leaf, pure)                                                                           \
  X(warp_id, leaf, pure)                                                                           \
  X(add, integer2, commutative)                                                                    \
  X(sub, integer2, pure)                                                                           \
  X(mul, integer2, commutative)                                                                    \
  X(umul_high, integer2, commutative)                                                              \
  X(smul_high, integer2, commutative)                                                              \
  X(udiv, integer2, pure)                                                                          \
  X(sdiv, integer2, pure)                                                                          \
  X(urem, integer2, pure)                                                                          \
  X(srem, integer2, pure)                                                                          \
  X(umin, integer2, commutative)                                                                   \
  X(umax, integer2, commutative)                                                                   \
  X(smin, integer2, commutative)                                                                   \
  X(smax, integer2, commutative)                                                                   \
  X(shl, integer2, pure)                                                                           \
  X(lshr, integer2, pure)                                                                          \
  X(ashr, integer2, pure)                                                                          \
  X(bit_and, bitwise, commutative)                                                                 \
  X(bit_or, bitwise, commutative)                                                                  \
  X(bit_xor, bitwise, commutative)                                                                 \
  X(popcount, integer1, pure)                                                                      \
  X(leading_zeros, integer1, pure)  /* the width, for zero */                                      \
  X(trailing_zeros, integer1, pure) /* the width, for zero */                                      \
  X(bit_reverse, integer1, pure)                                                                   \
  X(uadd_saturate, saturating, commutative)                                                        \
  X(sadd_saturate, saturating, commutative)                                                        \
  X(usub_saturate, saturating, pure)                                                               \
  X(ssub_saturate, saturating, pure)                                                               \
  X(dot4, integer3, pure) /* c + the products of the bytes of a and b; ByteSigns */                \
  X(eq, integer_test, commutative)                                                                 \
  X(ne, integer_test, commutative)                                                                 \
  X(ult, integer_test, pure)                                                                       \
  X(ule, integer_test, pure)                                                                       \
  X(slt, integer_test, pure)                                                                       \
  X(sle, integer_test, pure)                                                                       \
  X(feq, float_test, commutative)                                                                  \
  X(fne, float_test, commutative) /* true for NaN; the other three are false */                    \
  X(flt, float_test, pure)                                                                         \
  X(fle, float_test, pure)                                                                         \
  X(fadd, float2, commutative)                                                                     \
  X(fsub, float2, pure)                                                                            \
  X(fmul, float2, commutative)                                                                     \
  X(fdiv, float2, pure)                                                                            \
  X(fmin, float2, commutative) /* ignores one NaN; either zero for zeros of both signs */          \
  X(fmax, float2, commutative)                                                                     \
  X(copysign, float2, pure)                                                                        \
  X(fma, float3, pure)                                                                             \
  X(fneg, float1, pure)                                                                            \
  X(fabs, float1, pure)                                                                            \
  X(sqrt, float1, pure)                                                                            \
  X(floor, float1, pure)                                                                           \
  X(ceil, float1, pure)                                                                            \
  X(ftrunc, float1, pure)                                                                          \
  X(rint, float1, pure)                                                                            \
  X(round, float1, pure)                                                                           \
  X(rsqrt, float1, pure)                                                                           \
  X(cbrt, float1, pure)                                                                            \
  X(exp, float1, pure)                                                                             \
  X(exp2, float1, pure)                                                                            \
  X(exp10, float1, pure)                                                                           \
  X(expm1, float1, pure)                                                                           \
  X(log, float1, pure)                                                                             \
  X(log2, float1, pure)                                                                            \
  X(log10, float1, pure)                                                                           \
  X(log1p, float1, pure)                                                                           \
  X(sin, float1, pure)                                                                             \
  X(cos, float1, pure)                                                                             \
  X(tan, float1, pure)                                                                             \
  X(asin, float1, pure)                                                                            \
  X(acos, float1, pure)                                                                            \
  X(atan, float1, pure)                                                                            \
  X(sinh, float1, pure)                                                                            \
  X(cosh, float1, pure)                                                                            \
  X(tanh, float1, pure)                                                                            \
  X(asinh, float1, pure)                                                                           \
  X(acosh, float1, pure)                                                                           \
  X(atanh, float1, pure)                                                                           \
  X(erf, float1, pure)                                                                             \
  X(erfc, float1, pure)                                                                            \
  X(pow, float2, pure)                                                                             \
  X(atan2, float2, pure)                                                                           \
  X(hypot, float2, pure)                                                                           \
  X(fmod, float2, pure)                                                                            \
  X(remainder, float2, pure)                                                                       \
  X(ldexp, float_integer, pure)                                                                    \
  X(estimate_reciprocal, float1, pure)                                                             \
  X(estimate_rsqrt, float1, pure)                                                                  \
  X(estimate_exp2, float1, pure)                                                                   \
  X(estimate_log2, float1, pure)                                                                   \
  X(estimate_sin, float1, pure)                                                                    \
  X(estimate_cos, float1, pure)                                                                    \
  X(scale, float2, pure)    /* a * 2^floor(b) */                                                   \
  X(zext, conversion, pure) /* from a boolean too */                                               \
  X(sext, conversion, pure)                                                                        \
  X(trunc, conversion, pure)                                                                       \
  X(fconvert, conversion, pure)                                                                    \
  X(signed_to_float, conversion, pure) /* from i32 or i64 */                                       \
  X(unsigned_to_float, conversion, pure)                                                           \
  X(float_to_signed, conversion, pure) /* to i32 or i64; saturates; NaN gives 0 */                 \
  X(float_to_unsigned, conversion, pure)                                                           \
  X(bitcast, conversion, pure)                                                                     \
  X(select, selection, pure)                                                                       \
  X(pack, packing, pure)       /* a vector of its operands */                                      \
  X(extract, extraction, pure) /* attribute: the element */                                        \
  X(splat, rearranging, pure)  /* a vector of one value */                                         \
  X(concatenate, rearranging, pure)                                                                \
  X(permute, rearranging, pure)      /* a vector, and the i32 numbers of its lanes to take */      \
  X(compress, rearranging, pure)     /* the lanes that a mask has, and then zeros */               \
  X(mask_to_bits, rearranging, pure) /* an i64 from up to 64 lanes */                              \
  X(bits_to_mask, rearranging, pure)                                                               \
  X(offset, indexing, pure)                     /* address + i32 index * Stride */                 \
  X(displace, same1, pure)                      /* address + the attribute, in signed bytes */     \
  X(misalignment, address_test, pure)           /* address modulo the attribute, a power of two */ \
  X(load, loading, reads)                       /* Access */                                       \
  X(store, storing, writes)                     /* address, value; Access */                       \
  X(masked_load, loading, reads)                /* address, other, mask[, i32 indices]; Access */  \
  X(masked_store, storing, writes)              /* address, value, mask[, i32 indices]; Access */  \
  X(atomic_load, loading, synchronizes)         /* Atomic */                                       \
  X(atomic_store, storing, synchronizes)        /* Atomic */                                       \
  X(atomic_update, updating, synchronizes)      /* address, value; Atomic */                       \
  X(compare_exchange, exchanging, synchronizes) /* address, expected, desired; Atomic */           \
  X(fence, statement, synchronizes)             /* Atomic */                                       \
  X(barrier, statement, synchronizes)                                                              \
  X(warp_barrier, statement, synchronizes)                                                         \
  X(block_any, voting, synchronizes)   /* a barrier; 1 if any thread agrees. Only in shaders */    \
  X(ballot, voting, convergent)        /* a bit for each active lane that agrees; `ballot_type` */ \
  X(shuffle, shuffling, convergent)    /* value, lane; 0 from a lane that is not active */         \
  X(warp_reduce, same1, convergent)    /* Collective */                                            \
  X(warp_scan, same1, convergent)      /* Collective */                                            \
  X(assume_uniform, same1, convergent) /* the user vouches that a block's threads agree */         \
  X(native, native, writes)            /* what only some targets have; Native */                   \
  X(check, testing, controls)          /* condition, details; attribute: the site */               \
  X(exit_if, testing, controls)                                                                    \
  X(print, reporting, controls)    /* values; attribute: the site */                               \
  X(report, reporting, controls)   /* a failed check that ends no thread. Only in shaders */       \
  X(branch, structure, controls)   /* condition; two regions */                                    \
  X(loop, structure, controls)     /* see Loop */                                                  \
  X(break_if, structure, controls) /* condition, the loop's results */                             \
  X(index, structure, bound)       /* the index of a counted loop */                               \
  X(carried, structure, bound)     /* attribute: the position */                                   \
  X(result, structure, bound)      /* attribute: the position */                                   \
  X(variable, structure, controls) /* these five occur only before SSA form */                     \
  X(get, structure, controls)                                                                      \
  X(set, structure, controls)                                                                      \
  X(block, structure, controls)                                                                    \
  X(jump, structure, controls)

namespace tessel::detail {

enum class Op : std::uint8_t {
#define TESSEL_DETAIL_ENUMERATOR(name, signature, effect) name,
  TESSEL_DETAIL_OPERATIONS(TESSEL_DETAIL_ENUMERATOR)
#undef TESSEL_DETAIL_ENUMERATOR
};

}  // namespace tessel::detail
