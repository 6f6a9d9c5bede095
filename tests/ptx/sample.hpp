#pragma once

#include <string>

namespace tessel::ptx {

/// In the standard form.
inline const std::string sample = R"(// A module with one of everything.
.version 9.0
.target sm_90a, texmode_independent
.address_size 64
.file 1 "a b.cu", 17, 42

.visible .global .attribute(.managed) .align 8 .u32 table[][2] = {{1, -2}, {0x1F, 017}};
.const .u64 pointer = generic(table)+4;
.global .u8 low[1] = {0xFF(table)};
.global .f64 real = 1.5 * (2.0+1e+30);
.global .samplerref sampler = {filter_mode = nearest};
.shared .align 16 .b8 tile[100];
.extern .shared .align 4 .b8 rest[];
.extern .func stop()
.noreturn;

.func (.reg .b32 out) sum(
  .param .align 8 .b8 numbers[]
)
{
  ld.shared.b32 out, [tile+-4];
  ret;
}
.func (.reg .b32 out) total(
  .param .align 8 .b8 numbers[]
);
.alias total, sum;

.visible .entry k(
  .param .u64 .ptr .global .align 16 p,
  .param .align 4 .b8 pitch[8000]
)
.maxntid 256, 1, 1
{
  .reg .b32 %r<99>, plain;  // trailing
  .reg .pred %p<2>;
  .reg .b64 %rd;
  .shared .b16 own[3];
  .local .b32 stack[4];
  .loc 1 2 3
  .loc 1 4 5, function_name name+1, inlined_at 1 2 3
  shape: .callprototype (.reg .b32 _) _ (.param .align 8 .b8 _[]);
  table2: .branchtargets top, end;
top:
  .pragma "nounroll";
  /* two
     lines */
  ld.param::entry.u64 %rd, [p];
  mov.u32 plain, rest;
  @!%p0 shfl.sync.up.b32 %r1|%p1, plain, (.u64)1 < 2 ? 3U : ~4, 0b11, -1;
  {
    .param .align 8 .b8 list[16];
    call (%r2), sum, (list);
    call (%r2), %rd, (list), shape;
  }
  brx.idx %r2, table2;
end:
  ret;
}
.section .debug_str
{
name:
  .b8 107, 0
  .b32 .debug_str+1
}
)";

}  // namespace tessel::ptx
