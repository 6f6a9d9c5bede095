// Sums, scans, sorts, transposes, softmax and norms. On a GPU most are held against a plain copy.
#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <numeric>
#include <random>

#include "compiler/peers/peers.hpp"
#include "devices.hpp"
#include "kernels/contest.hpp"
#include "kernels/peers/lines.hpp"

namespace bench::kernels {
namespace {

using tessel::Device;
namespace library = tessel::kernels;

constexpr std::size_t row_length = 4096;
constexpr std::size_t gpu_count = std::size_t{1} << 28;

/// Far more elements than a device's caches hold.
std::size_t large_count(const Device& device) {
  if (machine_of(device) == Machine::gpu) return gpu_count;
  require_cpu(device);
  return gpu_count / 4;
}

void add_gpu_peer(Contest& contest, const Device& device, const std::string& name,
                  const std::function<Entry()>& make) {
  if (is_cpu(device)) return;
  contest.add_peer(name, [&] {
    share_gpu_with_peers(device);
    return make();
  });
}

/// The peer "copy" reads and writes as many bytes in all as the case does.
Row run_beside_copy(Contest& contest, const Device& device, std::size_t floats_moved) {
  const std::size_t bytes = floats_moved * sizeof(float);
  add_gpu_peer(contest, device, "copy", [&] { return Entry{cuda_device_copy(bytes / 2)}; });
  return contest.run("GB/s", 1e-9 * static_cast<double>(bytes));
}

/// Their mean is not zero, so that a sum shows any part that it misses.
std::vector<float> terms_for(const Device& device) {
  std::vector<float> terms = random_floats(large_count(device), 1);
  for (float& term : terms) term += 1;
  return terms;
}

Row measure_sum(const Device& device) {
  const std::vector<float> terms = terms_for(device);
  const auto in = device.upload(terms);
  const auto out = device.alloc<float>(1);
  const double sum = std::accumulate(terms.begin(), terms.end(), 0.0);
  Contest contest(
      device, "sum", [&] { library::reduce(device, out, in, library::Reduction::sum); }, out,
      sampled([&](std::size_t) { return sum; }, 1e-5));
  add_gpu_peer(contest, device, "CUB", BENCH_IF_BUILT(NVCC, cub_sum(terms)));
  return run_beside_copy(contest, device, terms.size());
}

Row measure_scan(const Device& device) {
  const std::vector<float> terms = terms_for(device);
  const auto in = device.upload(terms);
  const auto out = device.alloc<float>(terms.size());
  const float* first = terms.data();
  std::vector<double> before_row = {0};
  for (std::size_t i = 0; i < terms.size(); i += row_length)
    before_row.push_back(std::accumulate(first + i, first + i + row_length, before_row.back()));
  const auto expected = [&](std::size_t i) {
    return std::accumulate(first + i - i % row_length, first + i + 1, before_row[i / row_length]);
  };
  Contest contest(
      device, "scan", [&] { library::scan(device, out, in); }, out, sampled(expected, 1e-4));
  add_gpu_peer(contest, device, "CUB", BENCH_IF_BUILT(NVCC, cub_scan(terms)));
  return contest.run("GB/s", 2e-9 * sizeof(float) * static_cast<double>(terms.size()));
}

/// Keys must rise, and have the same hashes in all. Places must show a stable order.
Check sort_check(std::span<const unsigned> keys, bool with_places) {
  return [=](std::span<const float> results) {
    const auto hash = [](std::uint64_t key) { return key * key ^ key << 17; };
    std::uint64_t hashes = 0;
    std::uint64_t previous = 0;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const auto word = std::bit_cast<unsigned>(results[i]);
      const std::uint64_t key = with_places ? keys[word % keys.size()] : word;
      const std::uint64_t rank = key << 32 | (with_places ? word : i);
      if (i > 0 && rank <= previous)
        throw std::range_error(fmt::format("element {} is out of order", i));
      previous = rank;
      hashes += hash(key) - hash(keys[i]);
    }
    if (hashes != 0) throw std::range_error("its keys are not those that it was given");
  };
}

Row measure_sort(const Device& device, const std::string& name, bool with_places) {
  std::vector<unsigned> keys(large_count(device) / 4);
  std::iota(keys.begin(), keys.end(), 0U);
  const auto places = device.upload(keys);
  std::mt19937 engine;
  for (unsigned& key : keys) key = static_cast<unsigned>(engine());
  const auto in = device.upload(keys);
  const auto out = device.alloc<unsigned>(keys.size());
  const auto moved = device.alloc<unsigned>(keys.size());
  const auto launch = [&] {
    with_places ? library::sort_by_key(device, out, moved, in, places)
                : library::sort(device, out, in);
  };
  Contest contest(device, name, launch, (with_places ? moved : out).as<float>(),
                  sort_check(keys, with_places));
  add_gpu_peer(contest, device, "CUB", BENCH_IF_BUILT(NVCC, cub_sort(keys, with_places)));
  return contest.run("Mkeys/s", 1e-6 * static_cast<double>(keys.size()));
}

Row measure_transpose(const Device& device) {
  const std::vector<float> values = random_floats(large_count(device), 1);
  const auto side = static_cast<std::size_t>(std::sqrt(values.size()));
  const auto in = device.upload(values).tensor({side, side});
  const auto out = device.alloc<float>(values.size()).tensor({side, side});
  Contest contest(
      device, "transpose", [&] { library::transpose(device, out, in); }, out,
      sampled([&](std::size_t i) { return values[i % side * side + i / side]; }, 0));
  return run_beside_copy(contest, device, 2 * values.size());
}

double normalized(Norm norm, std::span<const float> row, std::size_t column, double weight,
                  double bias) {
  const auto mean_of = [&](const std::function<double(double)>& term) {
    return std::transform_reduce(row.begin(), row.end(), 0.0, std::plus(), term) / row_length;
  };
  if (norm == Norm::softmax)
    return 1 / (row_length * mean_of([&](double x) { return std::exp(x - row[column]); }));
  const double mean = norm == Norm::layer ? mean_of(std::identity()) : 0;
  const double variance = mean_of([&](double x) { return (x - mean) * (x - mean); });
  return (row[column] - mean) / std::sqrt(variance + norm_epsilon) * weight +
         (norm == Norm::layer ? bias : 0);
}

Row measure_norm(const Device& device, const std::string& name, Norm norm, std::size_t rows) {
  const std::vector<float> values = random_floats(rows * row_length, 1);
  const std::vector<float> weight = random_floats(row_length, 2);
  const std::vector<float> bias = random_floats(row_length, 3);
  const auto in = device.upload(values).tensor({rows, row_length});
  const auto out = device.alloc<float>(values.size()).tensor({rows, row_length});
  library::NormOptions options{.weight = device.upload(weight), .epsilon = norm_epsilon};
  if (norm == Norm::layer) options.bias = device.upload(bias);
  const auto launch = [&] {
    if (norm == Norm::softmax) return library::softmax(device, out, in);
    (norm == Norm::rms ? library::rms_norm : library::layer_norm)(device, out, in, options);
  };
  const auto expected = [&](std::size_t i) {
    const std::size_t column = i % row_length;
    return normalized(norm, std::span(values).subspan(i - column, row_length), column,
                      weight[column], bias[column]);
  };
  Contest contest(device, name, launch, out, sampled(expected, 1e-4));
  if (is_cpu(device))
    contest.add_peer("oneDNN", BENCH_IF_BUILT(ONEDNN, onednn_norm(norm, values, weight, bias)));
  return run_beside_copy(contest, device, 2 * values.size());
}

}  // namespace

std::vector<Measurement> line_cases() {
  std::vector<Measurement> cases = {
      {"sum", measure_sum},
      {"scan", measure_scan},
      {"sort", [](const Device& device) { return measure_sort(device, "sort", false); }},
      {"sort-pairs", [](const Device& device) { return measure_sort(device, "sort-pairs", true); }},
      {"transpose", measure_transpose}};
  using Named = std::pair<std::string, Norm>;
  for (const Named& named : {Named("softmax", Norm::softmax), Named("rms-norm", Norm::rms),
                             Named("layer-norm", Norm::layer)}) {
    cases.push_back({named.first, [named](const Device& device) {
                       return measure_norm(device, named.first, named.second,
                                           large_count(device) / row_length);
                     }});
    // For a CPU's second cache, and for its third.
    for (const std::size_t rows : {32U, 256U}) {
      const std::string name = fmt::format("{}-{}", named.first, rows);
      cases.push_back({name, [=](const Device& device) {
                         require_cpu(device);
                         return measure_norm(device, name, named.second, rows);
                       }});
    }
  }
  return cases;
}

}  // namespace bench::kernels
