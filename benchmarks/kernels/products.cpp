// Matrix products, against cuBLAS on a GPU, and OpenBLAS and oneDNN on a CPU.
#include "kernels/peers/products.hpp"

#include <fmt/core.h>

#include "devices.hpp"
#include "kernels/contest.hpp"
#include "kernels/rounded.hpp"

namespace bench::kernels {
namespace {

using tessel::Device;

template <tessel::FloatElement T>
Row measure(const Device& device, const std::string& name, std::array<std::size_t, 3> size) {
  const auto [rows, columns, depth] = size;
  constexpr std::size_t largest_on_cpu = 2048;
  const bool suits_cpu = std::same_as<T, float> && depth <= largest_on_cpu;
  if (!suits_cpu || !is_cpu(device)) require_gpu(device);
  const Factors factors{rows, columns, depth, random_values<T>(rows * depth, 1),
                        random_values<T>(depth * columns, 2)};
  const auto left = upload_as<T>(device, factors.left).tensor({rows, depth});
  const auto right = upload_as<T>(device, factors.right).tensor({depth, columns});
  const auto out = device.alloc<T>(rows * columns).tensor({rows, columns});
  const auto expected = [&](std::size_t index) {
    double sum = 0;
    for (std::size_t k = 0; k < factors.depth; ++k) {
      sum += double{factors.left[index / factors.columns * factors.depth + k]} *
             factors.right[k * factors.columns + index % factors.columns];
    }
    return sum;
  };
  Contest contest(
      device, name, [&] { tessel::kernels::matmul(device, out, left, right); }, out,
      sampled(expected, tolerance_of<T>));
  const double operations = 2.0 * static_cast<double>(rows * columns * depth);
  if (is_cpu(device)) {
    contest.add_peer("OpenBLAS", BENCH_IF_BUILT(OPENBLAS, openblas_product(factors)));
    contest.add_peer("oneDNN", BENCH_IF_BUILT(ONEDNN, onednn_product(factors)));
    return contest.run("GFLOP/s", operations / 1e9);
  }
  constexpr Precision precision = std::same_as<T, float>          ? Precision::f32
                                  : std::same_as<T, tessel::Half> ? Precision::f16
                                                                  : Precision::bf16;
  contest.add_peer("cuBLAS", BENCH_IF_BUILT(NVCC, (share_gpu_with_peers(device),
                                                   cublas_product(factors, precision))));
  return contest.run("TFLOP/s", operations / 1e12);
}

template <tessel::FloatElement T>
Measurement case_of(std::string_view type, std::array<std::size_t, 3> size) {
  const std::string name = size[0] == size[1]
                               ? fmt::format("{}-{}", type, size[0])
                               : fmt::format("{}-{}x{}x{}", type, size[0], size[1], size[2]);
  return {name, [=](const Device& device) { return measure<T>(device, name, size); }};
}

}  // namespace

std::vector<Measurement> product_cases() {
  constexpr std::array<std::array<std::size_t, 3>, 6> sizes = {{{1024, 1024, 1024},
                                                                {2048, 2048, 2048},
                                                                {4096, 4096, 4096},
                                                                {8192, 8192, 8192},
                                                                {4000, 4104, 4088},
                                                                {128, 8192, 8192}}};
  std::vector<Measurement> cases;
  for (const auto& size : sizes) {
    cases.push_back(case_of<tessel::BFloat16>("bf16", size));
    cases.push_back(case_of<tessel::Half>("f16", size));
  }
  for (const auto& size : std::span(sizes).first(3)) cases.push_back(case_of<float>("f32", size));
  return cases;
}

}  // namespace bench::kernels
