// A decoder of quantised blocks that follows the formats' layouts byte by byte.
#pragma once

#include <tessel/lang/quantized.hpp>

namespace tessel::test {

double half_at(const std::uint8_t* bytes);

/// Value number `i` of a block.
double value_in(Quantization quantization, const std::uint8_t* block, std::size_t i);

}  // namespace tessel::test
