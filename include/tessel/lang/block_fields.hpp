// Where the fields of a quantised block start, for the code that reads them and that which writes.
#pragma once

namespace tessel::detail::block_fields {

/// All but Q6_K's begin with a scale of f16.
inline constexpr unsigned scale_at = 0;
/// If the format has minima, another f16: the minimum, or in Q4_K and Q5_K the unit of theirs.
inline constexpr unsigned minimum_at = 2;
inline constexpr unsigned q8_0_levels_at = 2;
/// Q5_0 and Q5_1 have these just before their nibbles, which end the block.
inline constexpr unsigned fifth_bit_bytes = 4;
/// In Q4_K and Q5_K: four bytes of scales, four of minima, and the low nibbles of the other eight.
inline constexpr unsigned six_bits_at = 4;
inline constexpr unsigned six_bit_nibbles_at = 12;
inline constexpr unsigned q4_k_nibbles_at = 16;
inline constexpr unsigned q5_k_fifth_bits_at = 16;
inline constexpr unsigned q5_k_nibbles_at = 48;
/// Q6_K begins with its nibbles, and ends with a byte for each run's scale and their unit of f16.
inline constexpr unsigned q6_k_high_bits_at = 128;
inline constexpr unsigned q6_k_scales_at = 192;
inline constexpr unsigned q6_k_unit_at = 208;

}  // namespace tessel::detail::block_fields
