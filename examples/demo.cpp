// Draws part of the Mandelbrot set on the fastest device, and races plain C++ over it.
#include <chrono>
#include <cstdio>

#include <tessel/tessel.hpp>

#include "image/image.hpp"
#include "program.hpp"

using namespace tessel;

namespace {

constexpr unsigned width = 1280;
constexpr unsigned height = 800;
constexpr int most_steps = 1000;
constexpr float left = -0.7575f;
constexpr float top = 0.1225f;
constexpr float pixel = 2e-5f;

// The number of steps after which each point escapes.
void escape_times(Tensor<int> out) {
  U32 column = global_id(Axis::x);
  U32 row = global_id(Axis::y);
  F32 cx = left + cast<float>(column) * pixel;
  F32 cy = top - cast<float>(row) * pixel;
  F32 x = 0;
  F32 y = 0;
  I32 steps = 0;
  While (steps < most_steps && x * x + y * y <= 4) {
    F32 next_x = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next_x;
    ++steps;
  }
  out(row, column) = steps;
}

// The same in plain C++.
int escape_time(unsigned column, unsigned row) {
  const float cx = left + static_cast<float>(column) * pixel;
  const float cy = top - static_cast<float>(row) * pixel;
  float x = 0;
  float y = 0;
  int steps = 0;
  while (steps < most_steps && x * x + y * y <= 4) {
    const float next_x = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next_x;
    ++steps;
  }
  return steps;
}

// Each channel is a wave over the logarithm of the time, a little ahead of the one before it.
void paint(Tensor<const int> times, Tensor<std::uint16_t> out) {
  U32 column = global_id(Axis::x);
  U32 row = global_id(Axis::y);
  I32 steps = times(row, column);
  Unroll (channel, 0, 3) {
    F32 wave = 0.5f + 0.5f * cos(3 * log(cast<float>(steps)) + 0.6 * channel + 3.5);
    out(row, column, channel) = select(steps < most_steps, wave * image::full_scale, 0);
  }
}

double milliseconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

void run(const std::string& output) {
  std::printf("Devices:\n");
  for (const DeviceInfo& info : Device::list()) {
    std::printf("  %-8s %s\n", info.name.c_str(), info.description.c_str());
  }
  const Device device = Device::open();
  std::printf("\nThe Mandelbrot set at %u x %u, on %s\n", width, height, device.name().c_str());

  // Math::strict rounds as the C++ does, so that even this chaotic sum must agree exactly.
  const Grid grid = Grid::cover(width, height).with(Math::strict);
  const TensorView<int> times = device.alloc<int>(width * height).tensor({height, width});
  const auto launch = [&] {
    device.launch(escape_times, grid, times);
    device.sync();
  };
  std::printf("  first launch, with compiling  %9.2f ms\n", milliseconds_of(launch));
  const double kernel_time = milliseconds_of(launch);
  std::printf("  second launch                 %9.2f ms\n", kernel_time);

  std::vector<int> expected(times.buffer().size());
  const double plain_time = milliseconds_of([&] {
    for (unsigned i = 0; i < expected.size(); ++i) expected[i] = escape_time(i % width, i / width);
  });
  std::printf("  plain C++ on one core         %9.2f ms\n", plain_time);
  if (times.buffer().read() != expected) throw std::runtime_error("the results differ");
  std::printf("Every pixel agrees. Speed-up: %.1fx\n", plain_time / kernel_time);

  const auto colours = device.alloc<std::uint16_t>(width * height * 3);
  device.launch(paint, grid, times, colours.tensor({height, width, 3}));
  image::save({width, height, 3, colours.read()}, output);
  std::printf("Wrote %s\n", output.c_str());
}

void describe(CLI::App& app) {
  const auto output = std::make_shared<std::string>("mandelbrot.png");
  app.description("Runs a kernel on the fastest device, or on the one that $TESSEL_DEVICE names.");
  app.add_option("output", *output, "The picture to write")->capture_default_str();
  app.callback([output] { run(*output); });
}

}  // namespace

int main(int argc, char** argv) { return program::run("tessel-demo", describe, argc, argv); }
