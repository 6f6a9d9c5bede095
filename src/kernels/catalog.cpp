// A typical call of each of the library's functions.
#include <algorithm>

#include <tessel/kernels.hpp>

#include "kernels/forms.hpp"

namespace tessel::kernels {
namespace {

constexpr std::size_t side = 4096;

/// Nothing runs, so no tensor needs values.
template <TensorElement T = float>
Operand blank(const Context& context, const Sizes& shape = {side, side}) {
  return temporary<T>(context, shape);
}

template <TensorElement T, TensorElement Out = T>
void product(const Context& c) {
  matmul(c, blank<Out>(c), blank<T>(c), blank<T>(c));
}

template <Reduction Kind, TensorElement Out>
void reduction(const Context& c) {
  reduce(c, blank<Out>(c, {side}), blank(c), Kind);
}

template <std::size_t Queries>
void causal_attention(const Context& c) {
  const auto tensor = [&](std::size_t heads, std::size_t tokens) {
    return blank<BFloat16>(c, {1, heads, tokens, 128});
  };
  attention(c, tensor(32, Queries), tensor(32, Queries), tensor(8, side), tensor(8, side),
            {.causal = true});
}

QuantizedMatrix blank_weights(const Context& c, Quantization quantization) {
  const BlockFormat format = block_format(quantization);
  return {c.device().alloc_uninitialized<std::uint8_t>(side * side / format.values * format.bytes),
          quantization, side, side};
}

template <Quantization Format, std::size_t Vectors, TensorElement T = float>
void quantized_product(const Context& c) {
  quantized_matmul(c, blank<T>(c, {Vectors, side}), blank<T>(c, {Vectors, side}),
                   blank_weights(c, Format));
}

void bias_and_relu(const Context& c) {
  const auto matrix = [&] { return std::get<TensorView<float>>(blank(c).argument()); };
  map(
      c, matrix(), [](const F32& x, const F32& bias) { return max(x + bias, 0); }, matrix(),
      c.device().alloc_uninitialized<float>(side));
}

void image_convolution(const Context& c) {
  convolve(c, blank<Half>(c, {8, 64, 56, 56}), blank<Half>(c, {8, 64, 56, 56}),
           blank<Half>(c, {64, 64, 3, 3}), {.padding = {1, 1}});
}

struct Call {
  CatalogEntry entry;
  void (*make)(const Context&);
};

using enum Quantization;

constexpr Call calls[] = {
    {{"map", "max(x + bias, 0), with the bias broadcast over the rows"}, bias_and_relu},
    {{"transpose", "a matrix of f32"}, [](const Context& c) { transpose(c, blank(c), blank(c)); }},
    {{"sum", "of each row of f32"}, reduction<Reduction::sum, float>},
    {{"argmax", "of each row of f32"}, reduction<Reduction::argmax, std::uint32_t>},
    {{"scan", "running sums of f32"},
     [](const Context& c) { scan(c, blank(c, {side * side}), blank(c, {side * side})); }},
    {{"sort", "keys of f32"},
     [](const Context& c) { sort(c, blank(c, {side * side}), blank(c, {side * side})); }},
    {{"softmax", "of each row of f32"}, [](const Context& c) { softmax(c, blank(c), blank(c)); }},
    {{"rms_norm", "of each row of f32, with weights"},
     [](const Context& c) { rms_norm(c, blank(c), blank(c), {blank(c, {side})}); }},
    {{"layer_norm", "of each row of f32, with weights and biases"},
     [](const Context& c) {
       layer_norm(c, blank(c), blank(c), {blank(c, {side}), blank(c, {side})});
     }},
    {{"random", "normally distributed f32, from Philox"},
     [](const Context& c) { fill_random(c, blank(c), Distribution::normal, 1); }},
    {{"matmul", "square matrices of f32"}, product<float>},
    {{"matmul_f16", "square matrices of f16"}, product<Half>},
    {{"matmul_bf16", "square matrices of bf16"}, product<BFloat16>},
    {{"matmul_i8", "square matrices of i8, to i32"}, product<std::int8_t, std::int32_t>},
    {{"convolution", "3 by 3, over 64 channels of f16"}, image_convolution},
    {{"attention", "causal, with grouped heads of 128 bf16"}, causal_attention<side>},
    {{"attention_decode", "the same for one token"}, causal_attention<1>},
    {{"quantize", "f32 to Q8_0"}, [](const Context& c) { quantize(c, blank(c), q8_0); }},
    {{"dequantize", "Q8_0 to f32"},
     [](const Context& c) { dequantize(c, blank(c), blank_weights(c, q8_0)); }},
    {{"gemv_q8_0", "Q8_0 weights and one vector"}, quantized_product<q8_0, 1>},
    {{"gemv_q4_0", "Q4_0 weights and one vector"}, quantized_product<q4_0, 1>},
    {{"gemv_q4_k", "Q4_K weights and one vector"}, quantized_product<q4_k, 1>},
    {{"gemv_q6_k", "Q6_K weights and one vector"}, quantized_product<q6_k, 1>},
    {{"gemm_q8_0", "Q8_0 weights and 512 vectors"}, quantized_product<q8_0, 512>},
    {{"gemm_q8_0_f16", "the same, where the vectors are of f16"},
     quantized_product<q8_0, 512, Half>},
    {{"gemm_q4_0", "Q4_0 weights and 512 vectors"}, quantized_product<q4_0, 512>},
    {{"gemm_q4_k", "Q4_K weights and 512 vectors"}, quantized_product<q4_k, 512>},
    {{"gemm_q6_k", "Q6_K weights and 512 vectors"}, quantized_product<q6_k, 512>},
};

}  // namespace

std::vector<CatalogEntry> catalog() {
  std::vector<CatalogEntry> entries;
  for (const Call& call : calls) entries.push_back(call.entry);
  return entries;
}

std::string emit_kernel(std::string_view name, const Target& target) {
  const auto* call =
      std::ranges::find(calls, name, [](const Call& each) { return each.entry.name; });
  if (call == std::end(calls)) {
    std::string names;
    for (const Call& each : calls) names += fmt::format(" {}", each.entry.name);
    throw ArgumentError(fmt::format("the library has no kernel named '{}'; it has{}", name, names));
  }
  detail::Listing listing{target};
  // Any device can hold the tensors, and the CPU touches no page of them.
  Context context(TESSEL_WITH_CPU ? Device::open("cpu")
                                  : Device::open(TESSEL_WITH_CUDA ? "emulator" : "vulkan"));
  context.listing_ = &listing;
  call->make(context);
  return *std::ranges::max_element(listing.kernels, {}, &std::string::size);
}

}  // namespace tessel::kernels
