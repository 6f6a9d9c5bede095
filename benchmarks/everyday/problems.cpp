#include "everyday/problems.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numbers>
#include <random>

#include "everyday/kernels.hpp"
#include "everyday/nvcc.hpp"

namespace bench::everyday {
namespace {

using tessel::Bounds;
using tessel::Buffer;
using tessel::Device;
using tessel::Grid;

/// The same elements twice: on a device for the kernel, and on the host for the plain loop.
template <tessel::Storable T>
struct Data {
  Data(const Device& device, const std::vector<T>& values) : buffer(device.upload(values)) {
    static std::size_t made = 0;
    constexpr std::size_t staggers = 8;
    const std::size_t bytes = values.size() * sizeof(T);
    host = std::make_shared<HostArray>(bytes / sizeof(float), made++ % staggers);
    std::memcpy(host->data(), values.data(), bytes);
  }
  Data(const Device& device, std::size_t size) : Data(device, std::vector<T>(size)) {}

  T* pointer() const { return reinterpret_cast<T*>(host->data()); }
  T* on_gpu() const { return buffer.pointer(); }

  Buffer<T> buffer;
  std::shared_ptr<HostArray> host;
};

class Numbers {
 public:
  unsigned below(unsigned end) { return static_cast<unsigned>(engine_() % end); }
  float real() { return std::uniform_real_distribution(-1.0f, 1.0f)(engine_); }

  Data<float> reals(const Device& device, std::size_t size) {
    std::vector<float> values(size);
    std::ranges::generate(values, [this] { return real(); });
    return {device, values};
  }

  Data<Complex> complexes(const Device& device, std::size_t size) {
    std::vector<Complex> values(size);
    std::ranges::generate(values, [this] { return Complex{real(), real()}; });
    return {device, values};
  }

 private:
  std::mt19937 engine_{1};
};

/// A job that is one launch, whose first argument is its result.
template <tessel::Storable T, tessel::detail::Any... A>
Problem launching(const Device& device, auto* kernel, const Grid& grid, std::function<void()> loop,
                  std::function<void()> cuda, const Data<T>& out, const A&... arguments) {
  return {
      [=](Bounds bounds) { device.launch(kernel, grid.with(bounds), out.buffer, arguments...); },
      std::move(loop),
      std::move(cuda),
      [=](const tessel::Target& target, Bounds bounds) {
        return emit(target, kernel, grid.with(bounds), out.buffer, arguments...);
      },
      out.buffer.template as<float>(),
      out.host};
}

/// Rows of uneven lengths, whose entries lie in a band about the diagonal.
Problem sparse(const Device& device, unsigned rows, unsigned longest, bool by_warps) {
  constexpr unsigned band = 4096;
  Numbers numbers;
  std::vector<unsigned> row_starts = {0};
  std::vector<unsigned> entries;
  for (unsigned row = 0; row < rows; ++row) {
    for (unsigned left = 1 + numbers.below(longest); left > 0; --left)
      entries.push_back((row + numbers.below(band)) % rows);
    std::sort(entries.begin() + row_starts.back(), entries.end());
    row_starts.push_back(static_cast<unsigned>(entries.size()));
  }
  const Data<float> y(device, rows);
  const Data starts(device, row_starts);
  const Data columns(device, entries);
  const auto values = numbers.reals(device, entries.size());
  const auto x = numbers.reals(device, rows);
  const auto loop = [=] {
    sparse_product(y.pointer(), rows, starts.pointer(), columns.pointer(), values.pointer(),
                   x.pointer());
  };
  const auto cuda = [=] {
    if constexpr (BENCH_WITH_NVCC)
      nvcc::sparse_product(y.on_gpu(), rows, starts.on_gpu(), columns.on_gpu(), values.on_gpu(),
                           x.on_gpu(), by_warps);
  };
  return launching(device, by_warps ? kernels::product_by_warps : kernels::product_by_threads,
                   Grid::cover(by_warps ? rows * device.features().warp_size : rows), loop, cuda, y,
                   starts.buffer, columns.buffer, values.buffer, x.buffer);
}

Problem particles(const Device& device, unsigned count) {
  Numbers numbers;
  const auto vector = [&] { return Vector3{numbers.real(), numbers.real(), numbers.real()}; };
  std::vector<Particle> start(count);
  for (Particle& particle : start) particle = {vector(), vector(), 2 + numbers.real(), 0};
  const Data all(device, start);
  const auto loop = [=] { step_particles(all.pointer(), count); };
  const auto cuda = [=] {
    if constexpr (BENCH_WITH_NVCC) nvcc::step_particles(all.on_gpu(), count);
  };
  return launching(device, kernels::step, Grid::cover(count), loop, cuda, all);
}

Problem products(const Device& device, unsigned count) {
  Numbers numbers;
  const Data<Complex> product(device, count);
  const auto a = numbers.complexes(device, count);
  const auto b = numbers.complexes(device, count);
  const auto loop = [=] { complex_product(product.pointer(), count, a.pointer(), b.pointer()); };
  const auto cuda = [=] {
    if constexpr (BENCH_WITH_NVCC)
      nvcc::complex_product(product.on_gpu(), count, a.on_gpu(), b.on_gpu());
  };
  return launching(device, kernels::multiply, Grid::cover(count), loop, cuda, product, a.buffer,
                   b.buffer);
}

/// Those of the pass that joins transforms of `half` points start at element `half`.
Data<Complex> roots_of_unity(const Device& device, unsigned size) {
  std::vector<Complex> roots(size);
  for (unsigned i = 1; i < size; ++i) {
    const unsigned half = std::bit_floor(i);
    roots[i] = std::polar(1.0, -std::numbers::pi * (i - half) / half);
  }
  return {device, roots};
}

Problem long_transform(const Device& device, unsigned count) {
  const auto in = Numbers().complexes(device, count);
  const auto roots = roots_of_unity(device, count);
  const std::array room = {Data<Complex>(device, count), Data<Complex>(device, count)};
  const auto passes = static_cast<unsigned>(std::countr_zero(count));
  const auto each_pass = [=](const auto& run) {
    for (unsigned i = 0; i < passes; ++i) run(room[i % 2], i == 0 ? in : room[1 - i % 2], 1U << i);
  };
  const auto loop = [=] {
    each_pass([&](const auto& to, const auto& from, unsigned half) {
      transform_pass(to.pointer(), from.pointer(), roots.pointer(), count, half);
    });
  };
  const auto cuda = [=] {
    each_pass([&](const Data<Complex>& to, const Data<Complex>& from, unsigned half) {
      if constexpr (BENCH_WITH_NVCC)
        nvcc::transform_pass(to.on_gpu(), from.on_gpu(), roots.on_gpu(), count, half);
    });
  };
  const Grid grid = Grid::cover(count / 2);
  Problem problem = launching(device, kernels::pass, grid, loop, cuda, room[1 - passes % 2],
                              in.buffer, roots.buffer, count / 2);
  problem.launch = [=](Bounds bounds) {
    each_pass([&](const auto& to, const auto& from, unsigned half) {
      device.launch(kernels::pass, grid.with(bounds), to.buffer, from.buffer, roots.buffer, half);
    });
  };
  return problem;
}

Problem short_transforms(const Device& device, unsigned count) {
  constexpr unsigned size = run_length;
  const Data<Complex> out(device, count);
  const auto in = Numbers().complexes(device, count);
  const auto roots = roots_of_unity(device, size);
  const auto loop = [=] {
    transform_runs(out.pointer(), in.pointer(), roots.pointer(), size, count / size);
  };
  const auto cuda = [=] {
    if constexpr (BENCH_WITH_NVCC)
      nvcc::transform_runs(out.on_gpu(), in.on_gpu(), roots.on_gpu(), count / size);
  };
  return launching(device, kernels::transform, {.blocks = count / size, .threads = size / 2}, loop,
                   cuda, out, in.buffer, roots.buffer);
}

constexpr Case all_cases[] = {
    {"sparse-short-rows",
     [](const Device& on, unsigned count) { return sparse(on, count / 4, 32, false); }},
    {"sparse-long-rows",
     [](const Device& on, unsigned count) { return sparse(on, count / 32, 256, true); }},
    {"particles", particles},
    {"complex-product", products},
    {"fft-long", long_transform},
    {"fft-short", short_transforms}};

}  // namespace

std::span<const Case> cases() { return all_cases; }

}  // namespace bench::everyday
