// The forms of every instruction, as text. tools/ptx_agreement reads the same text.
//
// A row is `names slots ; operands ; rules`, and goes on over indented lines. `$x = …` defines a
// macro, and `#` begins a comment.
//
// A slot is `a|b|c`, with a final `?` if it may stay empty. Modifiers fill slots in any order, but
// types keep their order among themselves, as do state spaces and layouts. A choice may carry
//   =4       a factor of the count `n`, or with `#4` the count `g`
//   @78/90   a requirement: PTX 7.8 and sm_90. In place of 90 may stand a family of dialect.cpp.
//
// An operand is `kind[:type][*count][=values][/flags][@modifier]`.
//   kind      d written register, r read register, a register or constant, i constant,
//             x what has an address or a value, m address, l label, k list of labels, _ sink,
//             t `[texture, sampler, {coordinates}]`, T `[tensor map, {coordinates}]`
//   type      a name, or the number of one of the opcode's types (0 if left out), or w for twice
//             the width of type 0, or `any`. For an address, that of its register
//   count     of a vector: a number, g, n, or n%2 for half of n
//   values    those that a constant may have: 4,8,16 or 0-15
//   flags     ? optional, _ may be a sink, | may have `|p` and & must, ! and - may be negated,
//             . may have a video selector, + may be a wider register, s may be a special
//             register, b may be an address with no brackets, ~ may also be a predicate, a
//             constant or any vector, which NVIDIA's assembler overlooks there
//   modifier  the operand is there exactly when one of these modifiers is
//
// A rule is one of
//   @78/90        a requirement of the whole form; @-64/70 says that it was removed from there on
//   a|b>c|d       a or b needs c or d; `a&b>c` applies only when both are there, and `a>c^63`
//                 only from PTX 6.3 on
//   a|b!c|d       a or b excludes c and d
//   a|b&c^78/90   together they have a requirement
#pragma once

#include <string_view>

namespace tessel::ptx::table {

extern const std::string_view arithmetic;
extern const std::string_view conversion;
extern const std::string_view memory;
extern const std::string_view synchronization;
extern const std::string_view matrix;
extern const std::string_view texture;

/// NVIDIA's assembler passes over these modifiers where they have no meaning, and lets those of the
/// last list be repeated.
inline constexpr std::string_view ignored =
    "b4x16_p64|b6x16_p32|b8x16|box_dim|element_stride|elemtype|fill_mode|global_address|"
    "global_dim|global_stride|interleave_layout|rank|swizzle_atomicity|swizzle_mode|finite|"
    "infinite|normal|notanumber|number|subnormal|acc::f16|acc::f32|pred|texref|samplerref|surfref";
inline constexpr std::string_view ignored_by_matrices =
    "tf32|bf16|bf16x2|u4|s4|u2|s2|b1|and|or|xor|v2|v4|v8|row|col";
inline constexpr std::string_view repeatable = "approx|cc|NaN|relu|sat|satfinite|shiftamt|sync|uni";

}  // namespace tessel::ptx::table
