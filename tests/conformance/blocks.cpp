#include "conformance/blocks.hpp"

#include <cstring>

namespace tessel::test {

double half_at(const std::uint8_t* bytes) {
  Half half{};
  std::memcpy(static_cast<void*>(&half), bytes, sizeof(half));
  return static_cast<float>(half);
}

double value_in(Quantization quantization, const std::uint8_t* block, std::size_t i) {
  const auto nibble = [&](std::size_t at, bool is_high) {
    return is_high ? block[at] >> 4 : block[at] & 15;
  };
  if (quantization == Quantization::q8_0)
    return half_at(block) * static_cast<std::int8_t>(block[2 + i]);
  if (quantization == Quantization::q4_0) return half_at(block) * (nibble(2 + i % 16, i >= 16) - 8);
  if (quantization == Quantization::q4_1)
    return half_at(block) * nibble(4 + i % 16, i >= 16) + half_at(block + 2);
  if (quantization == Quantization::q5_0) {
    const int high = block[2 + i / 8] >> i % 8 & 1;
    return half_at(block) * (nibble(6 + i % 16, i >= 16) + 16 * high - 16);
  }
  if (quantization == Quantization::q5_1) {
    const int high = block[4 + i / 8] >> i % 8 & 1;
    return half_at(block) * (nibble(8 + i % 16, i >= 16) + 16 * high) + half_at(block + 2);
  }
  if (quantization == Quantization::q6_k) {
    const int low = nibble(i / 128 * 64 + i % 64, i % 128 >= 64);
    const int high = block[128 + i / 128 * 32 + i % 32] >> (i % 128 / 32 * 2) & 3;
    return half_at(block + 208) * static_cast<std::int8_t>(block[192 + i / 16]) *
           (low + 16 * high - 32);
  }
  const std::size_t j = i / 32;
  const std::uint8_t* packed = block + 4;
  const int scale = j < 4 ? packed[j] & 63 : nibble(8 + j, false) + 16 * (packed[j - 4] >> 6);
  const int minimum = j < 4 ? packed[j + 4] & 63 : nibble(8 + j, true) + 16 * (packed[j] >> 6);
  const bool has_five_bits = quantization == Quantization::q5_k;
  const int low = nibble((has_five_bits ? 48 : 16) + i / 64 * 32 + i % 32, j % 2 == 1);
  const int high = has_five_bits ? block[16 + i % 32] >> j & 1 : 0;
  return half_at(block) * scale * (low + 16 * high) - half_at(block + 2) * minimum;
}

}  // namespace tessel::test
