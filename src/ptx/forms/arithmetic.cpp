// Integer, floating-point, logical, comparing and video instructions.
#include "ptx/forms/table.hpp"

const std::string_view tessel::ptx::table::arithmetic = R"(
$int = u16|u32|u64|s16|s32|s64
$long = u32|u64|s32|s64
$bits = b16|b32|b64
$f64 = f64@10/13
$rnd = rn|rz|rm|rp
$rnd20 = rn|rz|rm@10/20|rp@10/20
$half = f16|f16x2
$brain = bf16|bf16x2

add|sub $int ; d a a
add|sub sat s32 ; d a a
add u16x2|s16x2 ; d:f16x2 a:f16x2 a:f16x2 ; @80/90
add|sub cc u32|s32|u64@43/20|s64@43/20 ; d a a
addc|subc cc? sat? $long ; d a a ; cc&u64|s64^43/20 sat>s32 sat!cc
mul.hi|mul.lo $int ; d a a
mul.wide u16|u32|s16|s32 ; d:w a a
mad.hi|mad.lo $int ; d a a a
mad.wide u16|u32|s16|s32 ; d:w a a a:w
mad.hi|mad24.hi sat s32 ; d a a a
mad.hi|mad.lo cc u32|s32|u64@43|s64@43 ; d a a a ; @30/20
madc.hi|madc.lo cc? $long ; d a a a ; @30/20 cc&u64|s64^43
madc.hi sat s32 ; d a a a ; @30/20
mul24.hi|mul24.lo u32|s32 ; d a a
mad24.hi|mad24.lo u32|s32 ; d a a a
sad $int ; d a a a
div|rem|min|max $int ; d a a
min|max relu? s16x2 ; d:f16x2 a:f16x2 a:f16x2 ; @80/90
min|max u16x2 ; d:f16x2 a:f16x2 a:f16x2 ; @80/90
min|max relu s32 ; d a a ; @80/90
abs|neg s16|s32|s64 ; d a
popc|clz b32|b64 ; d:u32 a ; @20/20
bfind shiftamt? $long ; d:u32 a ; @20/20
fns b32 ; d a a a ; @60/30
brev b32|b64 ; d a ; @20/20
bfe $long ; d a a:u32=0-255 a:u32=0-255 ; @20/20
bfi b32|b64 ; d a a a:u32=0-255 a:u32=0-255 ; @20/20
szext clamp|wrap u32|s32 ; d a a:u32 ; @76/70
bmsk clamp|wrap b32 ; d a a ; @76/70
dp4a u32|s32 u32|s32 ; d:u32 a a:1 a:u32 ; @50/61
dp2a.lo|dp2a.hi u32|s32 u32|s32 ; d:u32 a a:1 a:u32 ; @50/61

add|sub|mul $rnd20? ftz? sat? f32 ; d a a
add|sub|mul $rnd? $f64 ; d a a
add|sub|mul $rnd? ftz? f32x2 ; d a a ; @86/100
add|sub|mul rn? ftz? sat? $half ; d a a ; @42/53
add|sub|mul rn? $brain ; d a a ; @78/90
add|sub $rnd? sat? f32 f16 ; d a:1 a ; @86/100
add|sub $rnd? sat? f32 bf16 ; d a:b16 a ; @86/100
fma|mad $rnd ftz? sat? f32 ; d a a a ; @20/20
mad ftz? sat? f32 ; d a a a ; @-32/20
fma|mad $rnd $f64 ; d a a a
fma $rnd ftz? f32x2 ; d a a a ; @86/100
fma rn ftz? sat|relu@70/80? $half ; d a a a ; @42/53
fma $rnd relu? $brain ; d a a a ; @70/80
fma rn oob sat|relu? $half ; d a a a ; @81/90
fma $rnd oob relu? $brain ; d a a a ; @81/90
fma $rnd sat? f32 f16 ; d a:1 a:1 a ; @86/100
fma $rnd sat? f32 bf16 ; d a:b16 a:b16 a ; @86/100
div approx|rn@14/20|rz@14/20|rm@14/20|rp@14/20 ftz? f32 ; d a a
div.full ftz? f32 ; d a a
div $rnd20 $f64 ; d a a ; rz^14/20
rcp|sqrt approx|rn@20/20|rz@20/20|rm@20/20|rp@20/20 ftz? f32 ; d a
rcp|sqrt $rnd20 $f64 ; d a ; rz^20/20
rcp $rnd|approx ftz f64 ; d a ; @21/20
rsqrt approx ftz? f32|$f64 ; d a ; ftz&f64^40/20
sin|cos|lg2|ex2 approx ftz? f32 ; d a
ex2 approx $half ; d a ; @70/75
ex2 approx ftz $brain ; d a ; @78/90
tanh approx f32|$half|bf16@78/90|bf16x2@78/90 ; d a ; @70/75
testp finite|infinite|number|notanumber|normal|subnormal? f32|f64 ; d:pred a ; @20/20
copysign f32|f64 ; d a a ; @20/20
abs|neg ftz? f32 ; d a
abs|neg $f64|bf16@70/80|bf16x2@70/80 ; d a
abs ftz? $half ; d a ; @65/53
neg ftz? $half ; d a ; @60/53
min|max ftz? NaN@70/80? xorsign@72/86? abs? f32|f16@70/80|f16x2@70/80|bf16@70/80|bf16x2@70/80
  ; d a a ; xorsign>abs abs>xorsign ftz!$brain
min|max ftz? NaN? abs? f32 ; d a a a ; @88/100
min|max $f64 ; d a a

$order = eq|ne|lt|le|gt|ge
$unsigned = lo|ls|hi|hs
$unordered = equ|neu|ltu|leu|gtu|geu|num|nan
$compare = $order|$unsigned|$unordered and|or|xor? ftz?
$compared = $unsigned>u16|u32|u64 $unordered!$int $bits>eq|ne
$real_set = $order|$unordered and|or|xor?
$combined = a:pred/!@and|or|xor
setp $compare $bits|$int|f32|$f64 ; d:pred/|_ a a $combined ; $compared ftz>f32
setp $compare f16|bf16@78/90 ; d:pred/_ a a $combined ; @42/53 $compared ftz!bf16
setp $compare f16x2|bf16x2@78/90 ; d:pred/|_ a a $combined ; @42/53 $compared ftz!bf16x2
setp $real_set bf16x2 ; d:pred/|_ a a/~ $combined ; @78/90
set eq|ne and|or|xor? u32|s32|f32|f16@42/53|bf16@78/90 $bits ; d a:1 a:1 $combined
set $order|$unsigned and|or|xor? bf16 $bits|$int ; d:u16 a:1 a:1 $combined ; @78/90 $compared
set $order and|or|xor? u32|s32|f32|f16@42/53|bf16@78/90 s16|s32|s64 ; d a:1 a:1 $combined
set $order|$unsigned and|or|xor? u32|s32|f32|f16@42/53|bf16@78/90 u16|u32|u64
  ; d a:1 a:1 $combined
set $real_set ftz? u32|s32|f32|f16@42/53|bf16@78/90 f32|$f64 ; d a:1 a:1 $combined
  ; ftz!f64|bf16
set $real_set bf16 f16|f32|f64 ; d:u16 a:1 a:1 $combined ; @78/90
set $real_set ftz? f16|bf16@78/90|u16@65|s16@65|u32@65|s32@65 f16 ; d a:1 a:1 $combined
  ; @42/53 ftz!bf16
set $real_set ftz? f16x2|u32@65|s32@65 f16x2 ; d a:1 a:1 $combined ; @42/53
set $real_set u16|s16|u32|s32 bf16 ; d a:1 a:1 $combined ; @78/90
set $real_set u32|s32 bf16x2 ; d a:1 a:1/~ $combined ; @78/90
set $real_set bf16x2 bf16x2 ; d:b32/~ a:1 a:1/~ $combined ; @78/90
selp $bits|$int|f32|$f64 ; d a a a:pred/!
slct $bits|$int|f32|$f64 s32 ; d a a a:1
slct ftz? $bits|$int|f32|$f64 f32 ; d a a a:1

and|or|xor $bits ; d a a
and|or|xor pred ; d a/! a/!
not|cnot $bits ; d a
not pred ; d a/!
lop3 b32 ; d/_ a a a i ; @43/50
lop3 and|or b32 ; d/|&_ a a a i a:pred/! ; @82/70
shf.l|shf.r clamp|wrap b32 ; d a a a:u32 ; @31/32
shl $bits ; d a a:u32
shr $bits|$int ; d a a:u32
prmt b32 f4e|b4e|rc8|ecl|ecr|rc16? ; d a a a ; @20/20

$word = u32|s32
$video = d/. a:1/. a:2/.
vadd|vsub|vabsdiff|vmin|vmax $word $word $word sat? ; $video a/? ; @20/20
vadd|vsub|vabsdiff|vmin|vmax $word $word $word sat? add|min|max ; d a:1/. a:2/. a ; @20/20
vshl|vshr $word $word u32 sat? clamp|wrap ; $video a/? ; @20/20
vshl|vshr $word $word u32 sat? clamp|wrap add|min|max ; d a:1/. a:2/. a ; @20/20
vmad $word $word $word sat? shr7|shr15? ; d a:1/.- a:2/.- a/- ; @20/20
vmad $word $word $word po sat? shr7|shr15? ; d a:1/. a:2/. a ; @20/20
vset $word $word $order ; d/. a/. a:1/. a/? ; @20/20
vset $word $word $order add|min|max ; d a/. a:1/. a ; @20/20
vadd2|vsub2|vavrg2|vabsdiff2|vmin2|vmax2 $word $word $word sat|add? ; d/. r:1/. r:2/. r ; @30/30
vadd4|vsub4|vavrg4|vabsdiff4|vmin4|vmax4 $word $word $word sat|add? ; d/. r:1/. r:2/. r ; @30/30
vset2|vset4 $word $word $order add? ; d/. r/. r:1/. r ; @30/30
)";
