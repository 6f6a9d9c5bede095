#include "simd/problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

namespace bench::simd {
namespace {

template <class T>
  requires std::is_arithmetic_v<T>
std::vector<T> chunk_of(std::span<const float> values, unsigned chunk) {
  std::vector<T> part(values.size_bytes() / chunks / sizeof(T));
  std::memcpy(part.data(), values.data() + chunk * (values.size() / chunks),
              values.size_bytes() / chunks);
  return part;
}

bool is_right(const Problem& problem, const Output& output, unsigned chunk) {
  const std::uint32_t word = output.words[chunk];
  const auto inputs = [&]<class T>(T) {
    return std::tuple(chunk_of<T>(problem.a.values(), chunk),
                      chunk_of<T>(problem.b.values(), chunk), chunk_of<T>(output.elements, chunk));
  };
  switch (problem.id) {
    case Case::dot: {
      const auto [a, b, out] = inputs(float{});
      const double sum = std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
      return std::abs(std::bit_cast<float>(word) - sum) < 1e-4 * sum;
    }
    case Case::filter: {
      auto [a, b, out] = inputs(float{});
      std::erase_if(a, [](float x) { return !(x > threshold); });
      return word == a.size() && std::equal(a.begin(), a.end(), out.begin());
    }
    case Case::search: {
      const auto [a, b, out] = inputs(std::uint8_t{});
      return word == std::ranges::find(a, needle) - a.begin();
    }
    case Case::blend: {
      auto [a, b, out] = inputs(std::uint8_t{});
      std::ranges::transform(a, b, a.begin(), [](int x, int y) {
        return static_cast<std::uint8_t>(std::min(x + y * opacity / 256, 255));
      });
      return out == a;
    }
    case Case::dot_int8: {
      const auto [a, b, out] = inputs(std::int8_t{});
      return word == static_cast<std::uint32_t>(
                         std::inner_product(a.begin(), a.end(), b.begin(), std::int64_t{0}));
    }
    case Case::transpose: {
      auto [a, b, out] = inputs(float{});
      for (std::size_t i = 0; i < a.size(); ++i) b[i] = a[i / 64 * 64 + i % 8 * 8 + i / 8 % 8];
      return out == b;
    }
    case Case::sort: {
      auto [a, b, out] = inputs(std::int32_t{});
      for (auto group = a.begin(); group != a.end(); group += 8) std::sort(group, group + 8);
      return out == a;
    }
  }
  return false;
}

}  // namespace

Problem::Problem(Case of, std::size_t bytes_of_input)
    : id(of), bytes(bytes_of_input), a(bytes / sizeof(float), 1), b(bytes / sizeof(float), 2) {
  std::mt19937 random(1);
  const bool has_floats = id == Case::dot || id == Case::filter || id == Case::transpose;
  for (const HostArray* input : {&a, &b}) {
    for (float& value : input->values()) {
      const auto bits = static_cast<std::uint32_t>(random());
      value = has_floats ? static_cast<float>(bits >> 8) * 0x1p-24f : std::bit_cast<float>(bits);
    }
  }
  if (id != Case::search) return;
  const std::span text(reinterpret_cast<std::uint8_t*>(a.data()), bytes);
  std::ranges::replace(text, needle, std::uint8_t{0});
  const std::size_t length = bytes / chunks;
  for (unsigned chunk = 1; chunk <= chunks; ++chunk) {
    text[chunk * length - 1 - random() % (length / 16)] = needle;
  }
}

void check_results(const Problem& problem, std::string_view name, const Contender& contender) {
  contender.job.launch();
  contender.job.wait();
  const Output output = contender.output();
  for (unsigned chunk = 0; chunk < chunks; ++chunk) {
    if (is_right(problem, output, chunk)) continue;
    throw std::runtime_error(fmt::format("{} is wrong in chunk {}", name, chunk));
  }
}

}  // namespace bench::simd
