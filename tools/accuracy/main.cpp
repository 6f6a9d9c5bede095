// tessel-accuracy: measures the maths functions on a device, and prints a Markdown table.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include "every_f32.hpp"

namespace {

using namespace tessel;
using namespace tessel::test;

struct Options {
  std::string device;
  std::string function;
  std::size_t samples = 1'000'000;
  bool fast = false;
  bool every_f32 = false;
};

/// Leaves the arguments that Math::fast is meant for: of moderate size, with a normal result.
template <std::floating_point T>
Arguments<T> ordinary(const MathFunction& function, const Arguments<T>& all) {
  const auto moderate = [](T value) {
    return std::abs(value) > 0x1p-16 && std::abs(value) < 0x1p16;
  };
  Arguments<T> kept;
  for (std::size_t i = 0; i < all.x.size(); ++i) {
    if (!moderate(all.x[i]) || (function.binary() && !moderate(all.y[i]))) continue;
    if (std::isnormal(static_cast<T>(function.reference(all.x[i], all.y[i]))))
      kept.add(all.x[i], all.y[i]);
  }
  return kept;
}

template <std::floating_point T>
WorstCase measure_as_asked(Device& device, const MathFunction& function, MathKernel<T> kernel,
                           const Arguments<T>& all, FloatFormat format, const Options& options) {
  if (!options.fast) return measure(device, function, kernel, all, format);
  return measure(device, function, kernel, ordinary(function, all), format, Math::fast);
}

template <std::floating_point T>
WorstCase sample(Device& device, const MathFunction& function, MathKernel<T> kernel,
                 const Options& options) {
  constexpr std::size_t batch = 1 << 20;
  const auto run = [&](const Arguments<T>& all) {
    return measure_as_asked(device, function, kernel, all, format_of<T>, options);
  };
  WorstCase worst = run(special_arguments<T>(function));
  for (std::size_t done = 0; done < options.samples; done += batch) {
    const std::size_t count = std::min(batch, options.samples - done);
    worst = std::max(worst, run(random_arguments<T>(function, count, done)));
  }
  return worst;
}

bool check_bound(const MathFunction& function, std::string_view type, const WorstCase& worst,
                 double bound) {
  if (worst.ulps <= bound) return true;
  const std::string second = function.binary() ? fmt::format(", {:a}", worst.y) : "";
  fmt::print(stderr, "error: {} {}({:a}{}) gave {:a}, not {:a}: {:.2f} ULP, over its bound of {}\n",
             type, function.name, worst.x, second, worst.actual,
             static_cast<double>(worst.expected), worst.ulps, bound);
  return false;
}

/// Returns whether every function kept its bound. Math::fast has none to keep.
bool print_table(const Options& options) {
  Device device = options.device.empty() ? Device::open() : Device::open(options.device);
  fmt::print("| Function | f32 | f64 | f16 | bf16 |\n| --- | --- | --- | --- | --- |\n");
  bool passed = true;
  for (const MathFunction& f : math_functions()) {
    if (!options.function.empty() && f.name != options.function) continue;
    const auto cell = [&](std::string_view type, const WorstCase& worst, double bound) {
      passed &= options.fast || check_bound(f, type, worst, bound);
      return fmt::format("{:.2f}", worst.ulps);
    };
    const auto small_cell = [&](std::string_view type, MathKernel<float> kernel,
                                FloatFormat format) {
      return cell(type, measure_as_asked(device, f, kernel, every_pattern(format), format, options),
                  std::min(f.f32_bound, 1.0));
    };
    WorstCase f32 = sample(device, f, f.f32, options);
    if (options.every_f32 && !f.binary()) f32 = std::max(f32, measure_every_f32(device, f));
    fmt::print("| `{}` | {} | {} | {} | {} |\n", f.name, cell("f32", f32, f.f32_bound),
               device.features().float64
                   ? cell("f64", sample(device, f, f.f64, options), f.f64_bound)
                   : "none",
               small_cell("f16", f.f16, f16_format), small_cell("bf16", f.bf16, bf16_format));
    std::fflush(stdout);
  }
  return passed;
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> names;
  for (const MathFunction& function : math_functions()) names.emplace_back(function.name);

  Options options;
  CLI::App app("Measures the worst error of each maths function, in ULPs.", "tessel-accuracy");
  app.add_option("--device", options.device,
                 "The device (default: $TESSEL_DEVICE, else the fastest)");
  app.add_option("--samples", options.samples, "Random arguments for each function and type")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--function", options.function, "Measure only this one")
      ->check(CLI::IsMember(names));
  app.add_flag("--fast", options.fast, "Measure Math::fast, on ordinary arguments");
  app.add_flag("--every-f32", options.every_f32,
               "Try all 2^32 arguments of each f32 function of one")
      ->excludes("--fast");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return print_table(options) ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return 1;
}
