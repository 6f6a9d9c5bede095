// Moves and conversions between registers.
#include "ptx/forms/table.hpp"

const std::string_view tessel::ptx::table::conversion = R"(
$any_int = u8|s8|$int
$whole = rni|rzi|rmi|rpi
$fp8x2 = e4m3x2|e5m2x2
$fp6x2 = e2m3x2|e3m2x2
$converted = d/+ a:1/+

mov $bits ; d*1 x/s
mov $bits ; d a*1
mov $int ; d x/s
mov f32|$f64 ; d a
mov b128 ; d x ; @83/70
mov pred ; d a/!s
mov v2=2|v4=4 $bits|$int|f32|$f64 ; d*n/_ x*n/s ; v4!b64|u64|s64|f64
mov v2=2|v4=4 $bits|$int|f32|$f64 ; d*n/_ i/s ; v4!b64|u64|s64|f64
mov b16 ; d r:b8*2
mov b16 ; d:b8*2/_ x/s
mov b32 ; d a:b16*2
mov b32 ; d a:b8*4
mov b32 ; d:b16*2/_ x/s
mov b32 ; d:b8*4/_ x/s
mov b64 ; d a:b32*2
mov b64 ; d a:b16*4
mov b64 ; d:b32*2/_ x/s
mov b64 ; d:b16*4/_ x/s
mov b128 ; d a:b64*2 ; @83/70
mov b128 ; d a:b32*4 ; @83/70
mov b128 ; d:b64*2/_ x ; @83/70
mov b128 ; d:b32*4/_ x ; @83/70

cvt $any_int $any_int ; d/+ a:1/+s
# Saturation is allowed only where it can happen.
cvt sat u8|u16|u32|u64 s8|s16|s32|s64 ; d/+ a:1/+s
cvt sat u8 u16|u32|u64 ; d/+ a:1/+s
cvt sat u16 u32|u64 ; d/+ a:1/+s
cvt sat u32|s64 u64 ; d/+ a:1/+s
cvt sat s8 u8|$int ; d/+ a:1/+s
cvt sat s16 u16|$long ; d/+ a:1/+s
cvt sat s32 u32|u64|s64 ; d/+ a:1/+s
cvt $rnd ftz? sat? f16|f32|$f64 $any_int ; $converted ; ftz>f32
cvt $whole ftz? sat? $any_int f16|f32|$f64 ; $converted ; ftz>f32
cvt $rnd bf16 $any_int|f64 ; d a:1 ; @78/90
cvt $whole $any_int bf16 ; d a:1 ; @78/90
cvt $whole? sat? f16 f16 ; $converted
cvt $whole? bf16 bf16 ; $converted ; @78/90
cvt $whole? ftz? sat? f32 f32 ; $converted
cvt $whole? sat? $f64 f64 ; $converted
cvt ftz? sat? f32|$f64 f16 ; $converted ; ftz>f32
cvt ftz? sat? $f64 f32 ; $converted
cvt $rnd ftz? sat? f16|f32 $f64 ; $converted ; ftz>f32
cvt $rnd ftz? sat? f16 f32 ; $converted
cvt $rnd? ftz@78/90? f32 bf16 ; $converted ; @71/80
cvt $rnd? f16|f64 bf16 ; $converted ; @78/90
cvt $rnd? bf16 f16 ; $converted ; @78/90
cvt $rnd ftz? bf16 f32 ; $converted ; @70/80
cvt rn|rz relu@70/80? satfinite@81/70? f16|bf16@70/80 f32 ; $converted
cvt rn|rz relu? satfinite@81? f16x2|bf16x2 f32 ; $converted a:1/+ ; @70/80
cvt rs relu? satfinite? f16x2|bf16x2 f32 ; d/+ a:1/+ a:1/+ r:b32 ; @87/stochastic
cvt rna satfinite@81? tf32 f32 ; $converted ; @70/80
cvt rn|rz relu? satfinite@86/100? tf32 f32 ; $converted ; @78/90
cvt rn satfinite relu? $fp8x2 f32 ; $converted a:1/+ ; @78/fp8
cvt rn satfinite relu? $fp8x2 f16x2 ; $converted ; @78/fp8
cvt rn relu? f16x2 $fp8x2 ; d a:1 ; @78/fp8
cvt rn satfinite relu? e2m1x2|$fp6x2 f32 ; $converted a:1/+ ; @86/blackwell
cvt rn relu? f16x2 e2m1x2|$fp6x2 ; $converted ; @86/blackwell
cvt rs satfinite relu? e4m3x4|e5m2x4|e2m3x4|e3m2x4|e2m1x4 f32 ; d a:1*4 a:b32 ; @87/stochastic
cvt rz|rp satfinite? ue8m0x2 f32 ; $converted a:1/+ ; @86/blackwell
cvt rz|rp satfinite? ue8m0x2 bf16x2 ; d a:b32/~ ; @86/blackwell
cvt rn bf16x2 ue8m0x2 ; d:b32/~ a:1 ; @86/blackwell
cvt.pack sat u16|s16 s32 ; d:u32/+ a:1/+ a:1/+ ; @65/72
cvt.pack sat u8|s8|u4@65/75|s4@65/75|u2@65/75|s2@65/75 s32 b32
  ; d:u32/+ a:1/+ a:1/+ a:2/+ ; @65/72
)";
