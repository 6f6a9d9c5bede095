#include "every_f32.hpp"

#include <atomic>
#include <bit>
#include <future>
#include <thread>

namespace tessel::test {
namespace {

constexpr std::uint32_t batch_size = 1 << 18;
constexpr std::uint32_t batch_count = (std::uint64_t{1} << 32) / batch_size;

/// Whether the quick reference shows that the error is no more than `ulps`, or half of one.
bool is_within(float actual, double expected, double ulps) {
  const auto nearest = static_cast<float>(expected);
  if (std::bit_cast<std::uint32_t>(actual) == std::bit_cast<std::uint32_t>(nearest)) return true;
  if (std::isnan(expected)) return std::isnan(actual);
  if (!std::isnormal(nearest)) return false;
  // Of the two floats around the true result, the smaller has the last place that counts.
  const double last_place =
      std::bit_cast<double>(std::bit_cast<std::uint64_t>(expected) >> 52 << 52) * 0x1p-23;
  return std::abs(actual - expected) < std::abs(last_place) * ulps;
}

/// Takes batches until none is left. Only an argument that may be the worst so far is measured.
WorstCase work(Device device, const MathFunction& function, std::atomic<std::uint32_t>& next) {
  WorstCase worst;
  Arguments<float> batch{std::vector<float>(batch_size), std::vector<float>(batch_size)};
  for (std::uint32_t number = next++; number < batch_count; number = next++) {
    for (std::uint32_t i = 0; i < batch_size; ++i) {
      batch.x[i] = std::bit_cast<float>(number * batch_size + i);
    }
    const std::vector<float> results = evaluate(device, function.f32, batch, Math::standard);
    Arguments<float> suspects;
    for (std::uint32_t i = 0; i < batch_size; ++i) {
      if (is_within(results[i], function.quick_reference(batch.x[i], 0), worst.ulps)) continue;
      suspects.add(batch.x[i], 0);
    }
    worst = std::max(worst, measure(device, function, function.f32, suspects));
  }
  return worst;
}

}  // namespace

WorstCase measure_every_f32(Device& device, const MathFunction& function) {
  std::atomic<std::uint32_t> next = 0;
  std::vector<std::future<WorstCase>> parts(std::max(std::thread::hardware_concurrency(), 1U));
  for (std::future<WorstCase>& part : parts) {
    part = std::async(std::launch::async, work, device, std::cref(function), std::ref(next));
  }
  WorstCase worst;
  for (std::future<WorstCase>& part : parts) worst = std::max(worst, part.get());
  return worst;
}

}  // namespace tessel::test
