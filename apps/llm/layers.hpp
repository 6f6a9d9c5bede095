// The kernels of a transformer that the library lacks. Each runs as it is on every device.
#pragma once

#include <tessel/kernels.hpp>

#include "llm/gguf.hpp"

namespace llm::layers {

using namespace tessel;

/// A thread for each element of `out`.
inline void embed(Tensor<float> out, Slice<const std::uint8_t> table, TensorType type,
                  U32 vocabulary, Slice<const std::uint32_t> tokens) {
  const U32 column = global_id(Axis::x);
  const U32 token = tokens[global_id(Axis::y)];
  const auto value = [&]() -> F32 {
    if (const auto blocks = quantization_of(type))
      return QuantizedView(table, *blocks, vocabulary, out.shape(1))(token, column);
    const U32 index = token * out.shape(1) + column;
    if (type == TensorType::f16) return table.as<Half>()[index];
    if (type == TensorType::bf16) return table.as<BFloat16>()[index];
    return table.as<float>()[index];
  };
  out(global_id(Axis::y), column) = value();
}

/// What brings the root of the mean square of `count` numbers to 1. Each thread of the block gives
/// the sum of the squares of its own.
inline F32 normalizing_factor(const F32& squares, unsigned count, const F32& epsilon) {
  const Shared<float> of_warps(warp_count());
  const F32 of_warp = warp_sum(squares);
  If (lane_id() == 0U) of_warps[warp_id()] = of_warp;
  barrier();
  return rsqrt(reduce_sum(load(of_warps, 0, Width{warp_count()})) / count + epsilon);
}

/// A block for each row: adds `change` to `state`, and writes that normalised and weighted.
template <FloatElement T>
void add_and_normalize(Tensor<T> out, Tensor<float> state,
                       std::optional<Tensor<const float>> change, Slice<const float> weights,
                       unsigned width, F32 epsilon) {
  std::vector<F32> values((width + block_size() - 1) / block_size());
  std::vector<F32> factors(values.size());
  const auto for_own = [&](const std::function<void(unsigned, const U32&)>& visit) {
    for (unsigned i = 0; i < values.size(); ++i) {
      const U32 column = i * block_size() + thread_id();
      If (column < width) visit(i, column);
    }
  };
  F32 squares = 0;
  for_own([&](unsigned i, const U32& column) {
    values[i] = state(block_id(), column);
    if (change) values[i] += (*change)(block_id(), column);
    factors[i] = weights[column];
    squares += values[i] * values[i];
  });
  const F32 factor = normalizing_factor(squares, width, epsilon);
  for_own([&](unsigned i, const U32& column) {
    state(block_id(), column) = values[i];
    out(block_id(), column) = values[i] * factor * factors[i];
  });
}

/// The blocks along y take a token each, and those along x share out its heads, with a thread for
/// each pair. Queries and keys are turned by their positions. Keys and values go to the cache,
/// which with these tokens holds `end[0]`.
template <FloatElement T>
void place_heads(Tensor<Half> queries, Tensor<Half> cache, Tensor<const T> heads,
                 std::optional<Slice<const float>> biases, std::optional<Slice<const float>> norms,
                 Slice<const float> frequencies, Slice<const std::uint32_t> end, unsigned pairs,
                 bool pairs_neighbours, F32 magnitude, F32 epsilon) {
  const unsigned size = 2 * block_size();
  const U32 token = block_id(Axis::y);
  const U32 pair = thread_id();
  const U32 position = end[0] - block_count(Axis::y) + token;
  const Bool lies_apart = (pair < pairs) & !pairs_neighbours;
  const std::array<U32, 2> at = {select(lies_apart, pair, 2 * pair),
                                 select(lies_apart, pair + pairs, 2 * pair + 1)};
  const F32 angle = cast<float>(position) * frequencies[min(pair, pairs - 1)];
  const F32 along = magnitude * cos(angle);
  const F32 across = magnitude * sin(angle);

  For (head, block_id(), queries.shape(1) + cache.shape(0), block_count()) {
    const Bool is_query = head < queries.shape(1);
    const Bool is_value = head >= queries.shape(1) + cache.shape(0) / 2;
    std::array<F32, 2> x;
    for (const unsigned i : {0U, 1U}) {
      x[i] = heads(token, head * size + at[i]);
      if (biases) x[i] += (*biases)[head * size + at[i]];
    }
    if (norms) {
      const F32 factor = normalizing_factor(x[0] * x[0] + x[1] * x[1], size, epsilon);
      barrier();
      for (const unsigned i : {0U, 1U})
        If (!is_value) x[i] *= factor * (*norms)[select(is_query, 0U, size) + at[i]];
    }
    If (!is_value && pair < pairs) x = {x[0] * along - x[1] * across, x[0] * across + x[1] * along};
    for (const unsigned i : {0U, 1U}) {
      If (is_query) {
        queries(token, head, at[i]) = x[i];
      } else {
        cache(head - queries.shape(1), position, at[i]) = x[i];
      }
    }
  }
}

inline constexpr auto gate = [](F32 opening, F32 value) {
  return opening / (1 + exp(-opening)) * value;
};

}  // namespace llm::layers
