// Lesson 2: what is decided while tracing, and what at run time.
//
// A parameter of a device type is passed at each launch. Any other parameter is plain C++, which
// shapes the code: each distinct value compiles a kernel of its own, and the device keeps them all.
#include <iostream>
#include <vector>

#include <tessel/tessel.hpp>

#include "expect.hpp"

using namespace tessel;

// Helpers are ordinary functions. This native loop runs while tracing, and leaves only the
// multiplications behind.
F32 power(F32 x, int exponent) {
  F32 product = 1;
  for (int i = 0; i < exponent; ++i) product *= x;
  return product;
}

int traces = 0;

// `scale` may change from launch to launch at no cost, while `exponent` is compiled in.
void scaled_power(Slice<const float> in, Slice<float> out, F32 scale, int exponent) {
  ++traces;  // a host side effect happens while tracing, not in each thread
  out[global_id()] = scale * power(in[global_id()], exponent);
}

int main() {
  Device device = Device::open();
  Buffer<float> in = device.upload({1.0f, 2.0f, 3.0f});
  Buffer<float> out = device.alloc<float>(in.size());
  const Grid grid = Grid::cover(in.size());

  device.launch(scaled_power, grid, in, out, 1.0f, 2);
  device.launch(scaled_power, grid, in, out, 0.5f, 2);
  expect(out.read() == std::vector{0.5f, 2.0f, 4.5f}, "the second launch has its own scale");
  expect(traces == 1, "a new run-time value reuses the kernel");

  device.launch(scaled_power, grid, in, out, 1.0f, 3);
  expect(out.read() == std::vector{1.0f, 8.0f, 27.0f}, "the third launch cubes");
  expect(traces == 2, "a new trace-time value compiles another");

  // `emit` takes what a launch takes, and gives the code. There is no loop in it.
  std::cout << emit(Target::ir(), scaled_power, grid, in, out, 1.0f, 3);
}
