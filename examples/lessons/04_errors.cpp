// Lesson 4: when a kernel goes wrong.
//
// Indices are checked unless a launch opts out. A bad one touches no memory, and the next read() or
// sync() throws an error that names its line. Afterwards the device works as before.
#include <iostream>
#include <vector>

#include <tessel/tessel.hpp>

#include "expect.hpp"

using namespace tessel;

void differences(Slice<const int> in, Slice<int> out) {
  U32 i = global_id();
  I32 step = in[i + 1] - in[i];
  check(step >= 0, "the values fall by {} after element {}", -step, i);
  out[i] = step;
}

bool fails(const Device& device) {
  try {
    device.sync();
    return false;
  } catch (const KernelError& error) {
    std::cout << error.what() << '\n';
    return true;
  }
}

int main() {
  Device device = Device::open();
  Buffer<int> rising = device.upload({1, 3, 6, 10});
  Buffer<int> out = device.alloc<int>(3);

  device.launch(differences, Grid::cover(4), rising, out);
  expect(fails(device), "one thread too many reads past the end");

  device.launch(differences, Grid::cover(3), device.upload({1, 3, 2, 10}), out);
  expect(fails(device), "`check` reports what the kernel cannot accept");

  // The compiler removes the bounds checks that it can prove, so opting out seldom gains much.
  device.launch(differences, Grid::cover(3).with(Bounds::unchecked), rising, out);
  expect(out.read() == std::vector{2, 3, 4}, "the device still works");
}
