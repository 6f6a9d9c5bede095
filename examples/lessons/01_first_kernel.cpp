// Lesson 1: a kernel, its launch, and its control flow.
//
// A kernel is a C++ function. Tessel calls it once, and each operation on a device value (I32, F32,
// Slice, ...) is recorded instead of done. This is called tracing. The record is compiled for the
// device, and every thread of the launch runs it.
#include <vector>

#include <tessel/tessel.hpp>

#include "expect.hpp"

using namespace tessel;

// Each thread finds its own element by its position in the grid.
void square(Slice<const int> in, Slice<int> out) {
  I32 x = in[global_id()];
  out[global_id()] = x * x;
}

// A device value is not known while tracing, so branches and loops on it are If, For and While.
// Leave them with Break(), Continue() and Exit().
//
// Most slips are caught: a native `if` on a device value does not compile, and a native `break` or
// `return` throws. One is not. A native `continue` inside an If cannot be seen by the tracer: it
// only ends that arm of the If, and the rest of the loop's body still runs. Write Continue().
void sum_odd_below(Slice<const int> in, Slice<int> out) {
  I32 sum = 0;
  For (k, 0, in[global_id()]) {
    If (k % 2 == 0) Continue();
    sum += k;
  }
  out[global_id()] = sum;
}

int main() {
  Device device = Device::open();  // the fastest, unless $TESSEL_DEVICE names another
  Buffer<int> in = device.upload({1, 4, 7, 10});
  Buffer<int> out = device.alloc<int>(in.size());

  // Grid::cover runs exactly this many threads. A launch returns at once, and read() waits for it.
  device.launch(square, Grid::cover(in.size()), in, out);
  expect(out.read() == std::vector{1, 16, 49, 100}, "each thread squares its element");

  device.launch(sum_odd_below, Grid::cover(in.size()), in, out);
  expect(out.read() == std::vector{0, 4, 9, 25}, "each thread loops as often as it needs to");
}
