// Three of the cases in GLSL, with the tiles of a GPU. One is chosen by a macro.
#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_EXT_control_flow_attributes : require
#include "compiler/constants.h"

layout(push_constant) uniform Size { uint n; };

#ifdef KERNEL_saxpy
layout(local_size_x = 256) in;
layout(binding = 0) readonly restrict buffer X { vec4 x[]; };
layout(binding = 1) readonly restrict buffer Y { vec4 y[]; };
layout(binding = 2) writeonly restrict buffer Out { vec4 result[]; };

void main() {
  const uint i = gl_GlobalInvocationID.x;
  result[i] = SAXPY_SCALE * x[i] + y[i];
}
#endif

#ifdef KERNEL_reduction
layout(local_size_x = 256) in;
layout(binding = 0) readonly restrict buffer In { vec4 values[]; };
layout(binding = 2) writeonly restrict buffer Out { float result[]; };
shared float partial[64];

void main() {
  float sum = 0;
  for (uint i = 0; i < CHUNK / 4; i += 256) {
    const vec4 x = values[gl_WorkGroupID.x * (CHUNK / 4) + i + gl_LocalInvocationID.x];
    sum = sum + x.x + x.y + x.z + x.w;
  }
  sum = subgroupAdd(sum);
  if (gl_SubgroupInvocationID == 0) partial[gl_SubgroupID] = sum;
  barrier();
  if (gl_LocalInvocationID.x != 0) return;
  for (uint warp = 1; warp < gl_NumSubgroups; ++warp) sum += partial[warp];
  result[gl_WorkGroupID.x] = sum;
}
#endif

#ifdef KERNEL_matmul
// A thread keeps `count` x `count` sums, which lie `apart` rows and columns from each other.
const uint apart = 16;
const uint count = 8;
const uint side = apart * count;
layout(local_size_x = apart, local_size_y = apart) in;
layout(binding = 0) readonly restrict buffer A { float a[]; };
layout(binding = 1) readonly restrict buffer B { float b[]; };
layout(binding = 2) writeonly restrict buffer Out { float result[]; };
shared float a_tile[side * apart];
shared float b_tile[apart * side];

void main() {
  const uint x = gl_LocalInvocationID.x;
  const uint y = gl_LocalInvocationID.y;
  const uint top = gl_WorkGroupID.y * side;
  const uint left = gl_WorkGroupID.x * side;
  float sums[count * count];
  [[unroll]] for (uint i = 0; i < count * count; ++i) sums[i] = 0;
  for (uint start = 0; start < n; start += apart) {
    [[unroll]] for (uint i = 0; i < side; i += apart) {
      a_tile[(y + i) * apart + x] = a[(top + y + i) * n + start + x];
      b_tile[y * side + x + i] = b[(start + y) * n + left + x + i];
    }
    barrier();
    [[unroll]] for (uint k = 0; k < apart; ++k) {
      float row[count];
      [[unroll]] for (uint j = 0; j < count; ++j) row[j] = b_tile[k * side + x + j * apart];
      [[unroll]] for (uint i = 0; i < count; ++i) {
        const float factor = a_tile[(y + i * apart) * apart + k];
        [[unroll]] for (uint j = 0; j < count; ++j) sums[i * count + j] += factor * row[j];
      }
    }
    barrier();
  }
  [[unroll]] for (uint i = 0; i < count; ++i) {
    [[unroll]] for (uint j = 0; j < count; ++j) {
      result[(top + y + i * apart) * n + left + x + j * apart] = sums[i * count + j];
    }
  }
}
#endif
