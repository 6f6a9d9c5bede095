// Lesson 3: threads that work together.
//
// A grid is made of blocks, and a block of warps. The lanes of a warp exchange values directly, the
// threads of a block share memory and wait for each other, and blocks meet only through atomics.
#include <numeric>
#include <vector>

#include <tessel/tessel.hpp>

#include "expect.hpp"

using namespace tessel;

// Reverses each block's part of `values` in place.
void reverse_blocks(Slice<int> values) {
  Shared<int> part(block_size());
  part[thread_id()] = values[global_id()];
  barrier();  // no thread reads `part` until all have written to it
  values[global_id()] = part[block_size() - 1 - thread_id()];
}

// The width of a warp differs between devices, and this kernel need not know it.
void add_up(Slice<const int> values, Slice<int> total) {
  I32 sum = warp_sum(values.get_or(global_id(), 0));  // threads past the end add nothing
  If (lane_id() == 0) atomic_add(total[0], sum);
}

int main() {
  Device device = Device::open();

  Buffer<int> few = device.upload({1, 2, 3, 4, 5, 6});
  device.launch(reverse_blocks, Grid{.blocks = {2}, .threads = {3}}, few);
  expect(few.read() == std::vector{3, 2, 1, 6, 5, 4}, "each block reverses its own part");

  std::vector<int> many(1000);
  std::iota(many.begin(), many.end(), 1);
  Buffer<int> total = device.alloc<int>(1);  // zeroed
  device.launch(add_up, Grid{.blocks = {4}, .threads = {256}}, device.upload(many), total);
  expect(total.read()[0] == 500500, "the warps add up 1 to 1,000");
}
