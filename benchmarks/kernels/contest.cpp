#include "kernels/contest.hpp"

#include <fmt/core.h>

#include <cmath>
#include <random>

#include "devices.hpp"

namespace bench::kernels {
namespace {

std::vector<float> floats_of(const tessel::Device& device, const tessel::kernels::AnyTensor& any) {
  return std::visit(
      [&](const auto& tensor) {
        const auto floats = device.alloc_uninitialized<float>(tensor.buffer().size());
        tessel::kernels::copy(device, floats, tensor.buffer());
        return floats.read();
      },
      any.argument());
}

}  // namespace

Contest::Contest(const tessel::Device& device, std::string name,
                 const std::function<void()>& launch, const tessel::kernels::AnyTensor& out,
                 Check check)
    : row_{.name = std::move(name)}, check_(std::move(check)) {
  enter("Tessel", {{launch, [=] { device.sync(); }}, [&] { return floats_of(device, out); }});
}

void Contest::enter(const std::string& name, const Entry& entry) {
  entry.job.launch();
  entry.job.wait();
  try {
    if (entry.results) check_(entry.results());
  } catch (const std::range_error& error) {
    throw std::runtime_error(fmt::format("{} is wrong: {}", name, error.what()));
  }
  jobs_.push_back(entry.job);
}

void Contest::add_peer(const std::string& name, const std::function<Entry()>& make) {
  unless_unavailable(name + " in " + row_.name, [&] {
    enter(name, make());
    row_.peers.push_back({name});
  });
}

Row Contest::run(const std::string& rate, double amount) {
  const std::vector<double> seconds = time_interleaved(jobs_);
  row_.seconds = seconds[0];
  for (std::size_t i = 0; i < row_.peers.size(); ++i) row_.peers[i].value = seconds[i + 1];
  row_.details.push_back({rate, amount / row_.seconds});
  return row_;
}

std::vector<float> random_floats(std::size_t count, unsigned seed) {
  // Drawing each of a billion would take longer than the measurement. The period is a prime, so
  // that no two rows are alike.
  constexpr std::size_t period = 4'194'301;
  std::mt19937 engine(seed);
  std::normal_distribution<float> normal;
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i)
    values[i] = i < period ? normal(engine) : values[i - period];
  return values;
}

Check sampled(std::function<double(std::size_t)> expected, double tolerance) {
  return [expected = std::move(expected), tolerance](std::span<const float> results) {
    constexpr std::size_t samples = 1000;
    std::mt19937_64 engine(results.size());
    std::vector<std::pair<std::size_t, double>> wanted;
    double squares = 0;
    for (std::size_t i = 0; i < samples; ++i) {
      const std::size_t index = i < 2 ? i * (results.size() - 1) : engine() % results.size();
      wanted.emplace_back(index, expected(index));
      squares += wanted.back().second * wanted.back().second;
    }
    for (const auto& [index, value] : wanted) {
      if (std::abs(results[index] - value) <= tolerance * std::sqrt(squares / samples)) continue;
      throw std::range_error(fmt::format("element {} is {}, not {}", index, results[index], value));
    }
  };
}

void require_gpu(const tessel::Device& device) {
  if (machine_of(device) != Machine::gpu) throw Unavailable("its size is meant for a GPU");
}

void require_cpu(const tessel::Device& device) {
  if (!is_cpu(device)) throw Unavailable("its size and its peers are meant for a CPU");
}

}  // namespace bench::kernels
