// What hardware_test.cpp runs on the emulator and on a GPU.
//
// A line is a name, the digest of an H100's results, and instructions. `<x|y>` stands for each of its
// choices, `$1` for what the first such group chose, and `/` for the `|` between two results.
// They read a16 to c64, d32, pa and pb, which
// have edge values and random ones; x0 to x7, whose halves are moderate floats; and y0 to y3, which are
// moderate doubles. Results go to o16, o32, o64, po and qo. `cell` and `scratch` are 16 bytes of
// global and shared memory for each thread, and t0 to t7 and u0 to u3 are spare.
//
// In place of a digest, `~N` allows floats to be N steps apart, or as near as N / 2^23 around zero.
// An indented line goes on from the one before.
R"(
integer 5fa05d44 <add|sub|mul.lo|mul.hi|min|max>.<s|u><16|32|64> o$3, a$3, b$3
division 1e7b160e setp.ne.b<16|32|64> qo, b$1, 0; @qo <div|rem>.<s|u>$1 o$1, a$1, b$1
multiply_add f29200c7 <mad.lo|mad.hi|sad>.<s|u><16|32|64> o$3, a$3, b$3, c$3
wide_16 44ab940f mul.wide.<s|u>16 t0, a16, b16; mad.wide.$116 o32, a16, c16, t0
wide_32 384111c7 mul.wide.<s|u>32 u0, a32, b32; mad.wide.$132 o64, a32, c32, u0
saturating 3c5e23e8 <add|sub>.sat.s32 o32, a32, b32
saturating_product 2dcd42d4 <mad|mad24>.hi.sat.s32 o32, a32, b32, c32
product_24 ab6cea9e mul24.<lo|hi>.<s|u>32 t0, a32, b32; mad24.$1.$232 o32, a32, c32, t0
signs e78b9eb2 <neg|abs>.s<16|32|64> o$2, a$2
pairs 834ac906 <add|min|max>.<s|u>16x2 o32, a32, b32
rectified df6bf6b4 <min|max>.relu.<s32|s16x2> o32, a32, b32
carries_32 df25ca0c <add|sub>.cc.<s|u>32 t0, a32, b32; $1c.cc.$232 t1, c32, d32; $1c.$232 o32, t0, t1
carries_64 313eece8 <add|sub>.cc.u64 u0, a64, b64; $1c.cc.u64 u1, c64, a64; $1c.u64 o64, u0, u1
mixed_carries 6857052e <add|sub>.cc.u32 t0, a32, b32; <add|sub>c.u32 o32, t0, c32
product_carries ada63d1d mad.<lo|hi>.cc.<s|u><32|64> o$3, a$3, b$3, c$3; madc.<lo|hi>.cc.$2$3 o$3, a$3, c$3, o$3;
  addc.u$3 o$3, o$3, 0
dot_products ab4f4b5b <dp4a|dp2a.lo|dp2a.hi>.<s|u>32.<s|u>32 o32, a32, b32, c32
logic 02dbb206 <and|or|xor>.b<16|32|64> o$2, a$2, b$2
negation a3ebbfab <not|cnot>.b<16|32|64> o$2, a$2
predicates 4e8e3c07 <and|or|xor>.pred po, pa, <|!>pb; not.pred qo, po
tables d1f3fec9 lop3.b32 o32, a32, b32, c32, <0x1e|0x96|0xca|0x01>
table_flags fd5825ca lop3.<or|and>.b32 o32/po, a32, b32, c32, 0x80, pa
shifts cc1c2924 <shl.b|shr.u|shr.s><16|32|64> o$2, a$2, b32
funnel_shifts 76fe5b91 shf.<l|r>.<wrap|clamp>.b32 o32, a32, c32, b32
counting 3325e9f5 <popc.b|clz.b|bfind.u|bfind.s|bfind.shiftamt.u|bfind.shiftamt.s><32|64> o32, a$2
reversal a75c40a7 brev.b<32|64> o$1, a$1
by_zero 1163ed2a <div|rem>.<s|u><16|32|64> o$3, a$3, b$3
long_fields 6e67cb76 bfe.<s|u><32|64> o$2, a$2, b32, c32; bfi.b$2 o$2, o$2, b$2, d32, b32
extraction 96179f76 and.b32 t0, b32, 255; and.b32 t1, c32, 255; bfe.<s|u><32|64> o$2, a$2, t0, t1
insertion 36ca3e30 and.b32 t0, b32, 255; and.b32 t1, d32, 255; bfi.b<32|64> o$1, a$1, c$1, t0, t1
extension 75eaae0c <szext.wrap.s|szext.clamp.s|szext.wrap.u|szext.clamp.u|bmsk.wrap.b|bmsk.clamp.b>32 o32, a32, b32
nth_bit 2a993c7a and.b32 t0, b32, 31; rem.s32 t1, c32, 7; fns.b32 o32, a32, t0, t1
bytes 01d5906d prmt.b32<|.f4e|.b4e|.rc8|.ecl|.ecr|.rc16> o32, a32, b32, c32
packing 6e2cc97a mov.b32 {h0, h1}, a32; mov.b64 u0, {h1, b16, h0, a16}; mov.b64 {t0, t1}, u0; mov.b64 o64, {t1, t0}
integer_tests 43c06f18 setp.<eq|ne|lt|le|gt|ge>.<s|u><16|32|64> po/qo, a$3, b$3
unsigned_tests 94c4039e setp.<lo|ls|hi|hs>.<and|or|xor>.u32 po/qo, a32, b32, <|!>pa
float_tests cf892c38 setp.<eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan>.<|ftz.>f32 po/qo, a32, b32
double_tests 745b8392 setp.<eq|ne|lt|geu|nan>.f64 po/qo, a64, b64
half_tests dec64d8a setp.<eq|ne|lt|geu|nan>.<f16|ftz.f16|bf16> po, a16, b16
pair_tests e4ddf447 setp.<eq|lt|geu>.or.<f16x2|ftz.f16x2|bf16x2> po/qo, a32, b32, pa
set 16da3ad7 set.<lt|ne>.<u32|s32|f32>.<s32|f32> o32, a32, b32
set_halves e1ebec1b set.gt.<f16.f16|u16.f16|s16.bf16|f16.s16> o16, a16, b16
set_pairs 7bb862aa set.le.<f16x2.f16x2|u32.f16x2|bf16x2.bf16x2|s32.bf16x2> o32, a32, b32
selection ae60580f selp.b64 o64, a64, b64, pa; slct.<b32.s32|b32.f32|ftz.b32.f32> o32, c32, b32, a32
properties 4e136697 testp.<finite|infinite|number|notanumber|normal|subnormal>.f<32|64> po, a$2
copysign b5a004d1 copysign.f<32|64> o$1, a$1, b$1
f32_basic 538ece2b <add|sub|mul>.<rn|rz|rm|rp><|.ftz><|.sat>.f32 o32, a32, b32
f32_fused 291bb51d fma.<rn|rz|rm|rp><|.ftz><|.sat>.f32 o32, a32, b32, c32
f32_quotients 4f6032ce div.<rn|rz|rm|rp><|.ftz>.f32 o32, a32, b32
f32_roots 9d1b7cb7 <rcp|sqrt>.<rn|rz|rm|rp><|.ftz>.f32 o32, a32
f32_signs 6abca4a4 <abs|neg><|.ftz>.f32 o32, a32
f32_extrema f1a59511 <min|max><|.ftz><|.NaN><|.xorsign.abs>.f32 o32, a32, b32
f64_basic d4dcc374 <add|sub|mul|div>.<rn|rz|rm|rp>.f64 o64, a64, b64
f64_fused b13dcf75 fma.<rn|rz|rm|rp>.f64 o64, a64, b64, c64
f64_roots ee5509c1 <rcp|sqrt>.<rn|rz|rm|rp>.f64 o64, a64
f64_signs d0899714 <abs|neg>.f64 o64, a64
f64_extrema 13dc7ab4 <min|max>.f64 o64, a64, b64
half_basic 6314e7e3 <add|sub|mul>.rn<.f16|.ftz.f16|.sat.f16|.ftz.sat.f16|.bf16> o16, a16, b16
half_pairs cc855fb7 <add|sub|mul>.rn<.f16x2|.ftz.sat.f16x2|.bf16x2> o32, a32, b32
half_fused 940683aa fma.rn<.f16|.ftz.f16|.sat.f16|.relu.f16|.ftz.relu.f16|.bf16|.relu.bf16> o16, a16, b16, c16
pairs_fused 854d7535 fma.rn<.f16x2|.relu.f16x2|.bf16x2|.relu.bf16x2> o32, a32, b32, c32
half_signs 616f2a71 <abs|neg><.f16x2|.ftz.f16x2|.bf16x2> o32, a32
half_extrema 6c4304fd <min|max><|.NaN><|.xorsign.abs>.<f16x2|bf16x2> o32, a32, b32
integer_casts 6328103d cvt.<s|u><8|16|32|64>.<s|u><8|16|32|64> o64, a64
integer_limits 7a090a1a cvt.sat.<s8|u8|s16|u16|s32|u32>.<s|u>64 o64, a64
integer_signs 5f88bdfb cvt.sat.<s32.u32|u32.s32|s64.u64|u64.s64|u64.s32|u16.s8|s8.u16> o64, a64
packed_casts 779acaba cvt.pack.sat.<s8|u8|s4|u4|s2|u2>.s32.b32 o32, a32, b32, c32
packed_halves 08ef6851 cvt.pack.sat.<s|u>16.s32 o32, a32, b32
integer_to_float 81331973 cvt.<rn|rz|rm|rp>.f<16|32|64>.<s|u><8|16|32|64> o$2, a64
integer_to_bf16 4b5d7991 cvt.<rn|rz|rm|rp>.bf16.<s|u><16|32|64> o16, a$3
integer_to_unit 50fbbe48 cvt.rn.sat.f<32|64>.<s|u>32 o$1, a32
float_to_integer 02179cc0 cvt.<rni|rzi|rmi|rpi>.<s|u><8|16|32|64>.f<16|32|64> o64, a$4
bf16_to_integer 9686db40 cvt.<rni|rzi|rmi|rpi>.<s|u><16|32|64>.bf16 o$3, a16
flushed_to_integer ba72e834 cvt.<rmi|rpi>.ftz.s32.f32 o32, a32
to_whole c32e59a5 cvt.<rni|rzi|rmi|rpi><|.sat>.f<16|32|64>.f$3 o$3, a$3
bf16_to_whole 06cbd22f cvt.<rni|rzi|rmi|rpi>.bf16.bf16 o16, a16
f32_to_f32 dbd427db cvt<.ftz|.sat|.rpi.ftz>.f32.f32 o32, a32
from_f64 f0c966f1 cvt.<rn|rz|rm|rp><.f32|.ftz.f32|.sat.f32>.f64 o32, a64
f64_to_halves 56af19ae cvt.<rn|rz|rm|rp>.<f16|bf16>.f64 o16, a64
f32_to_halves 062e5a0e cvt.<rn|rz|rm|rp><.f16|.ftz.f16|.sat.f16|.bf16|.ftz.bf16>.f32 o16, a32
to_finite_halves 20e90b02 cvt.<rn|rz><|.relu><|.satfinite>.<f16|bf16>x2.f32 o32, a32, b32
between_halves 0f889b76 cvt.rn.<f16.bf16|bf16.f16> o16, a16
halves_to_f32 07b4cf0f cvt<.f32.f16|.ftz.f32.f16|.sat.f32.f16|.f32.bf16|.ftz.f32.bf16> o32, a16
halves_to_f64 5d3a16bb cvt.f64.<f16|bf16> o64, a16
f32_to_f64 66b1d864 cvt<|.ftz|.sat>.f64.f32 o64, a32
to_tf32 7c2e1cef cvt<.rna|.rna.satfinite|.rn|.rz|.rn.relu>.tf32.f32 o32, a32
f32_to_fp8 08d8bbe5 cvt.rn.satfinite<|.relu>.<e4m3|e5m2>x2.f32 o16, a32, b32
f16_to_fp8 5dd7a746 cvt.rn.satfinite<|.relu>.<e4m3|e5m2>x2.f16x2 o16, a32
from_fp8 d0071d0b cvt.rn<|.relu>.f16x2.<e4m3|e5m2>x2 o32, a16
narrow_loads 15e9910c st.global.b64 [cell], a64; ld.volatile.global.<s|u><8|16|32> o64, [cell+4]
global_atomics d84c332f st.global.b32 [cell], a32;
  atom.global.<add.u|min.s|max.u|inc.u|dec.u|and.b|or.b|xor.b|exch.b|add.f>32 t0, [cell], b32; ld.global.b32 t1,
  [cell]; mov.b64 o64, {t0, t1}
global_wide_atomics 1cd19bb5 st.global.b64 [cell], a64; red.global.<add.u|min.s|max.u|xor.b|add.f>64 [cell], b64;
  ld.global.b64 o64, [cell]
global_half_atomics 2b3ecc66 st.global.b32 [cell], a32; red.global.add.noftz.<f16|bf16>x2 [cell], b32; ld.global.b32
  o32, [cell]
shared_atomics 4f9064f4 st.shared.b32 [scratch], a32;
  atom.shared.<add.u|min.s|max.u|inc.u|dec.u|and.b|or.b|xor.b|exch.b|add.f>32 t0, [scratch], b32; ld.shared.b32 t1,
  [scratch]; mov.b64 o64, {t0, t1}
shared_wide_atomics 07dc2cbd st.shared.b64 [scratch], a64; red.shared.<add.u|min.s|max.u|xor.b|add.f>64 [scratch],
  b64; ld.shared.b64 o64, [scratch]
shared_half_atomics 2b3ecc66 st.shared.b32 [scratch], a32; red.shared.add.noftz.<f16|bf16>x2 [scratch], b32;
  ld.shared.b32 o32, [scratch]
exchanges e8e072d2 st.b<16|32|64> [cell], a$1; atom.cas.b$1 o$1, [cell], b$1, c$1; ld.b$1 o$1, [cell]
vector_atomics ff9c2d8d st.global.b64 [cell], a64;
  red.global.<add.v2.f32|add.noftz.v2.f16x2|min.noftz.v2.f16x2|max.noftz.v2.bf16x2> [cell], {b32, c32};
  ld.global.b64 o64, [cell]
shuffles 10386196 shfl.sync.<up|down|bfly|idx>.b32 o32/po, a32, b32, <c32|31|0x181f|0x1800>, -1
votes 3cf7e375 vote.sync.<all|any|uni>.pred po, <pa|!pb>, -1; vote.sync.ballot.b32 o32, $2, -1
matches 8c287f04 match.any.sync.b<32|64> t0, a$1, -1; match.all.sync.b$1 t1/po, b$1, -1; mov.b64 o64, {t0, t1}
reductions 24a2f817 redux.sync.<add.s|min.s|max.s|min.u|max.u|and.b|or.b|xor.b>32 o32, a32, -1
election b4e2a604 elect.sync o32/po, -1
matrix_loads 5e64fca7 st.shared.v4.b32 [scratch], {a32, b32, c32, d32}; bar.warp.sync -1;
  ldmatrix.sync.aligned.m8n8.x4<|.trans>.shared.b16 {t0, t1, t2, t3}, [scratch]; mov.b64 o64, {<t0, t1|t2, t3>}
matrix_stores bd49e349 stmatrix.sync.aligned.m8n8.x4<|.trans>.shared.b16 [scratch], {a32, b32, c32, d32};
  bar.warp.sync -1; ld.shared.b64 o64, [scratch+<0|8>]
matrix_moves 849f5fd6 movmatrix.sync.aligned.m8n8.trans.b16 o32, a32
mma_f32 97a6ea26
  mma.sync.aligned.<m16n8k16.row.col.f32.f16.f16|m16n8k16.row.col.f32.bf16.bf16|m16n8k8.row.col.f32.tf32.tf32>.f32
  {t0, t1, t2, t3}, {x0, x1, x2, <x3|a32>}, {x4, x5}, {x6, x7, x0, c32}; mov.b64 o64, {<t0, t1|t2, t3>}
mma_short 96ddf33a
  mma.sync.aligned.<m16n8k8.row.col.f32.f16.f16|m16n8k8.row.col.f32.bf16.bf16|m16n8k4.row.col.f32.tf32.tf32>.f32
  {t0, t1, t2, t3}, {x0, x1}, {x4}, {x6, x7, x2, x3}; mov.b64 o64, {<t0, t1|t2, t3>}
mma_f16 b1414eeb mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {t0, t1}, {x0, x1, x2, <x3|a32>}, {x4, x5}, {x6,
  x7}; mov.b64 o64, {t0, t1}
mma_fp8 8f4eab8a mma.sync.aligned.m16n8k32.row.col.f32.<e4m3|e5m2>.<e4m3|e5m2>.f32 {t0, t1, t2, t3}, {x0, x1, x2,
  x3}, {x4, x5}, {x6, x7, x0, x1}; mov.b64 o64, {<t0, t1|t2, t3>}
mma_quads 1e67b221 mma.sync.aligned.m8n8k4.<row|col>.<row|col>.f32.f16.f16.f32 {t0, t1, t2, t3, t4, t5, t6, t7},
  {x0, x1}, {x2, x3}, {x0, x1, x2, x3, x4, x5, x6, x7}; mov.b64 o64, {<t0, t1|t2, t5|t6, t7>}
mma_quad_halves ~1 mma.sync.aligned.m8n8k4.row.col.f16.f16.f16.f16 {t0, t1, t2, t3}, {x0, x1}, {x2, x3}, {x4, x5,
  x6, x7}; mov.b32 <{o16, h0}, t0|{h0, o16}, t3>
mma_f64 b3cfc971 mma.sync.aligned.m8n8k4.row.col<|.rz|.rp>.f64.f64.f64.f64 {u0, u1}, {y0}, {y1}, {y2, y3}; mov.b64
  o64, u<0|1>
mma_long_f64 1f23cdb2 mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {u0, u1, u2, u3}, {y0, y1, y2, y3}, {y1, y3},
  {y2, y3, y0, y1}; mov.b64 o64, u<0|3>
mma_integers 8a3dcfb2
  mma.sync.aligned.<m16n8k32.row.col.s32.s8.u8|m16n8k32.row.col.satfinite.s32.s8.s8|m16n8k64.row.col.s32.u4.s4>.s32
  {t0, t1, t2, t3}, {x0, a32, x2, x3}, {x4, b32}, {a32, b32, c32, d32}; mov.b64 o64, {<t0, t1|t2, t3>}
mma_small_integers 829c5246
  mma.sync.aligned.<m8n8k16.row.col.s32.u8.s8.s32|m8n8k32.row.col.s32.s4.s4.s32|m8n8k128.row.col.s32.b1.b1.s32.and.popc|
  m8n8k128.row.col.s32.b1.b1.s32.xor.popc>
  {t0, t1}, {x0}, {b32}, {c32, d32}; mov.b64 o64, {t0, t1}
estimates ~2 <rcp|sqrt|rsqrt|ex2>.approx<|.ftz>.f32 o32, a32
estimated_quotients ~2 div.<approx|full><|.ftz>.f32 o32, a32, b32
logarithms ~4 lg2.approx<|.ftz>.f32 o32, a32
waves ~7 min.f32 t0, a32, 0f40490000; max.f32 t0, t0, 0fC0490000; <sin|cos>.approx<|.ftz>.f32 o32, t0
tanh ~4096 tanh.approx.f32 o32, a32
half_estimates ~1 <ex2.approx.f16|tanh.approx.f16|ex2.approx.ftz.bf16|tanh.approx.bf16> o16, a16
double_estimates ~8589934592 <rcp.approx.ftz|rsqrt.approx|rsqrt.approx.ftz>.f64 o64, a64
)"
