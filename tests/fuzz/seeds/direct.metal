#include <metal_stdlib>
using namespace metal;
typedef array<half, 128> Tile;
constant uint step = 4 << 1;
kernel void k(float device* out [[buffer(0)]], uint3 id [[thread_position_in_grid]]) {
  threadgroup Tile a;
  threadgroup array<float4, 2> b;
  simdgroup_half8x8 m;
  threadgroup const half* base = &a[0] + 8;
  int j = 0;
  uint i = 0;
  for (; i < 4; ++i) {
    uint t = i * step + (id.x & 1);
    simdgroup_load(m, base + t, 8);
    simdgroup_load(m, &a[j - 2], 8);
    j += 8;
  }
  switch (id.y) { case 1: out[0] = j > 0 ? float(j) : -1.f; break; default: return; }
  do { j >>= 1; } while (j);
}
