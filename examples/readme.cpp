// Sums GELU over each row of a matrix, skipping NaNs, on the fastest device.
#include <cstdio>
#include <vector>

#include <tessel/tessel.hpp>

using namespace tessel;

F32 gelu(F32 x) { return 0.5f * x * (1 + erf(x * 0.70710678f)); }

// One block a row. `clip` is a plain C++ value: it is decided while tracing.
void row_sums(Slice<const float> in, Slice<float> out, U32 columns, bool clip) {
  Shared<float> partial(warp_count());
  F32 sum = 0;
  For (c, thread_id(), columns, block_size()) {
    F32 x = in[block_id() * columns + c];
    If (x != x) Continue();
    sum += gelu(x);
  }
  sum = warp_sum(sum);
  If (lane_id() == 0) partial[warp_id()] = sum;
  barrier();
  If (thread_id() != 0) Exit();
  For (w, 1, partial.size()) sum += partial[w];
  out[block_id()] = clip ? min(sum, 1.0f) : sum;
}

int main() {
  const std::size_t rows = 4;
  const std::size_t columns = 1000;
  const std::vector<float> values(rows * columns, 1.0f);

  Device device = Device::open();
  Buffer<float> in = device.upload(values);
  Buffer<float> out = device.alloc<float>(rows);
  device.launch(row_sums, Grid{.blocks = {rows}, .threads = {256}}, in, out, columns, false);

  for (float sum : out.read()) {
    std::printf("%.2f\n", sum);
    if (!(sum > 841.3f && sum < 841.4f)) return 1;  // gelu(1) is 0.84134
  }
}
