// Loads, stores, atomics, addresses and asynchronous copies.
#include "ptx/forms/table.hpp"

const std::string_view tessel::ptx::table::memory = R"(
$shared = shared|shared::cta@78/20
$all_shared = $shared|shared::cluster@78/90
$scope = cta|gpu|sys|cluster@78/90
$stored = b8|$bits|b128@83/70|$any_int|f32|$f64
$vector = v2=2|v4=4|v8=8
$wide = b64|u64|s64|f64
$private = const|local|$all_shared|param|param::entry|param::func
$words = b32|u32|s32|f32
$vectors = v8!$wide b128!v2|v4|v8 v4&$wide^88/100 v8&$words^88/100
  v8&$words!$private v4&$wide!$private
$l1 = L1::evict_normal@74/70|L1::evict_unchanged@74/70|L1::evict_first@74/70|L1::evict_last@74/70|
  L1::no_allocate@74/70
$l2 = L2::evict_normal@88/100|L2::evict_first@88/100|L2::evict_last@88/100
$hint = L2::cache_hint@74/80
$policy = a:u64@L2::cache_hint
$fetch = L2::64B@74/75|L2::128B@74/75|L2::256B@74/80
$hinted = $l1|$l2|$hint|$fetch!$private $l2>v8|v4 $l2&v4>$wide $l2&v8>$words
$load_cache = ca@20/20|cg@20/20|cs@20/20|lu@20/20|cv@20/20
$store_cache = wb@20/20|cg@20/20|cs@20/20|wt@20/20
$loaded = d*n/+ m

ld weak@60/70? global|$private? $load_cache|$l1? $l2? $hint? $fetch? $vector? $stored
  ; $loaded $policy ; $vectors $hinted param::entry|param::func^83
ld volatile global|$all_shared? $l2? $fetch? $vector? $stored ; $loaded ; $vectors $hinted
ld relaxed|acquire $scope global|$all_shared? $l1? $l2? $hint? $fetch? $vector? $stored
  ; $loaded $policy ; @60/70 $vectors $hinted b128&sys^84
ld mmio relaxed sys global? $stored ; $loaded ; @82/70 b128^84
ld global nc ca|cg|cs|$l1? $l2? $hint? $fetch? $vector? $stored ; $loaded $policy
  ; @31/32 $vectors $hinted
ldu global? v2=2|v4=4? $stored ; $loaded ; @20 b128!v2|v4 v4!$wide
st weak@60/70? global|local|$all_shared|param|param::func@83? $store_cache|$l1? $l2? $hint?
  $vector? $stored ; m a*n/+ $policy ; $vectors $hinted
st volatile global|$all_shared? $l2? $vector? $stored ; m a*n/+ ; $vectors $hinted
st relaxed|release $scope global|$all_shared? $l1? $l2? $hint? $vector? $stored
  ; m a*n/+ $policy ; @60/70 $vectors $hinted b128&sys^84
st mmio relaxed sys global? $stored ; m a/+ ; @82/70 b128^84
$complete = mbarrier::complete_tx::bytes
st.async weak|cluster@87? $all_shared? $complete v2=2|v4=4? b32|b64|$long|f32|f64
  ; m a*n/~ m/? ; @81/90 v4!$wide
st.async weak? global|$all_shared? v2=2|v4=4? b32|b64|$long|f32|f64 ; m a*n/~ m ; @81/90 v4!$wide
st.async weak|cluster? global|$all_shared? $complete? v2|v4 b32|b64|$long|f32|f64 ; m a m ; @81/90
st.async mmio? release gpu|sys global? b8|$bits|$any_int|f32|f64 ; m a ; @87/100
st.async weak? gpu|sys? global@87|$all_shared? $complete? b8|$bits|$any_int|f32|f64
  ; m a ; @81/90
st.bulk weak? shared::cta? ; m a:u64 i:u64=0 ; @86/100
st.bulk weak? shared::cta? ; m a:u32 i:u64=0 ; @90/100

prefetch global|local? L1|L2 ; m ; @20/20
prefetch global? L2::evict_last|L2::evict_normal ; m ; @74/80
prefetch const|param? tensormap ; m ; @80/90
prefetchu L1 ; m ; @20/20
applypriority global? L2::evict_normal ; m i:u32=128 ; @74/80
discard global? L2 ; m i:u32=128 ; @74/80
$priority = L2::evict_last|L2::evict_normal|L2::evict_first|L2::evict_unchanged
$second = L2::evict_first|L2::evict_unchanged
createpolicy.range global? $priority $second? b64 ; d m a:u32 a:u32 ; @74/80
createpolicy.fractional $priority $second? b64 ; d a:f32/? ; @74/80
createpolicy.cvt L2 b64 ; a a ; @74/80
$window = const@31|global|local|$all_shared|param@77/70|param::entry@83/70
isspacep $window ; d:pred a:u64 ; @20/20
isspacep $window ; d:pred a:u32 ; @20/20
cvta $window u32|u64 ; d x ; @20/20
cvta.to $window u32|u64 ; d a ; @20/20
mapa shared::cluster? $long ; d x a:u32 ; @78/90
getctarank shared::cluster? $long ; d:u32 x ; @78/90
stacksave u32|u64 ; d ; @73/52
stackrestore u32|u64 ; r ; @73/52
alloca u32|u64 ; d a i:u32/? ; @73/52

$atomic_scope = cta@50/60|gpu@50/60|sys@50/60|cluster@78/90
$atom = relaxed@60/70|acquire@60/70|release@60/70|acq_rel@60/70? $atomic_scope?
$red = relaxed@60/70|release@60/70? $atomic_scope?
$target = global|$all_shared? $hint?
$logic = and|or|xor b32|b64@31/32
$sum = add u32|s32|u64|f32@20/20|f64@50/60
$extreme = min|max u32|s32|u64@31/32|s64@31/32
$small_sum = add noftz f16@63/70|f16x2@62/60|bf16@78/90|bf16x2@78/90
$small_vector = add|min|max noftz global? $hint? v2=2|v4=4|v8=8 $half|$brain
$global_hint = $hint!$all_shared
atom $atom $target $logic ; d/_ m a $policy ; $global_hint
atom $atom global|$all_shared? and|or|xor b32 ; d/_ m a a
atom $atom global|$all_shared? exch b32|b128@83/90 ; d/_ m a a
atom $atom $target $sum ; d/_ m a $policy ; $global_hint
atom $atom $target $extreme ; d/_ m a $policy ; $global_hint
atom $atom $target inc|dec u32 ; d/_ m a $policy ; $global_hint
atom $atom $target $small_sum ; d/_ m a $policy ; $global_hint
atom $atom $target exch b32|b64|b128@83/90 ; d/_ m a $policy ; $global_hint b128&sys^84
atom $atom global|$all_shared? cas b16@63/70|b32|b64|b128@83/90 ; d/_ m a a ; b128&sys^84
atom $atom add global? $hint? v2=2|v4=4 f32 ; d*n/_ m a*n $policy ; @81/90
atom $atom $small_vector ; d*n/_ m a*n $policy ; @81/90 v8!f16x2|bf16x2
red $red $target $logic ; m/_ a $policy ; $global_hint
red $red $target $sum ; m/_ a $policy ; $global_hint
red $red $target $extreme ; m/_ a $policy ; $global_hint
red $red $target inc|dec u32 ; m/_ a $policy ; $global_hint
red $red $target $small_sum ; m/_ a $policy ; $global_hint
red $red add global? $hint? v2=2|v4=4 f32 ; m/_ a*n $policy ; @81/90
red $red $small_vector ; m/_ a*n $policy ; @81/90 v8!f16x2|bf16x2
$integer_rules = and|or|xor>b32|b64 b32|b64>and|or|xor inc|dec>u32 add!s64
red.async relaxed cluster shared::cluster? $complete inc|dec|min|max|add|and|or|xor
  b32|u32|s32|u64|s64 ; m a m/? ; @81/90 and|or|xor>b32 b32>and|or|xor inc|dec>u32 u64|s64>add
red.async mmio? release gpu|sys global? add $long ; m a ; @87/100
red.async relaxed gpu|sys global? add $long ; m a ; @81/90

$multi_integer = min|max|add|and|or|xor b32|b64|$long
$fp8s = e4m3@86/multimem|e5m2@86/multimem|e4m3x2@86/multimem|e5m2x2@86/multimem|
  e4m3x4@86/multimem|e5m2x4@86/multimem
$multi_real = v2=2|v4=4|v8=8? $half|$brain|f32|f64
$multi_rules = @81/90 f64!v2|v4|v8 v8!f32|f16x2|bf16x2|e4m3x4|e5m2x4 f16|bf16>v2|v4|v8
  e4m3|e5m2>v4|v8 e4m3x2|e5m2x2>v2|v4|v8
$scoped = relaxed|acquire|release>$scope $scope>relaxed|acquire|release
multimem.ld_reduce weak|relaxed|acquire? $scope? global? $multi_integer ; d m
  ; @81/90 $integer_rules $scoped
multimem.ld_reduce weak|relaxed|acquire? $scope? global? min|max|add
  acc::f32@82|acc::f16@86/multimem? $multi_real|$fp8s ; d*n/~ m
  ; $multi_rules $scoped f32|f64>add acc::f32>$half|$brain acc::f16>$fp8s acc::f16|acc::f32>add
multimem.ld_reduce weak|relaxed|acquire? $scope? global? min|max|add acc::f16? e4m3x4|e5m2x4
  ; d:u32 m ; @86/multimem $scoped acc::f16>add
multimem.st weak|relaxed|release? $scope? global? b32|b64|$long ; m a ; @81/90 $scoped
multimem.st weak|relaxed|release? $scope? global? $multi_real|$fp8s ; m a*n/~
  ; $multi_rules $scoped
multimem.red relaxed|release? $scope? global? $multi_integer ; m a
  ; @81/90 $integer_rules $scoped
multimem.red relaxed|release? $scope? global? add|min|max $multi_real ; m a*n
  ; $multi_rules $scoped f32|f64>add min|max>v2|v4|v8

cp.async ca shared|shared::cta global $hint? $fetch?
  ; m m i:u32=4,8,16 a:u32=0-16/? $policy ; @70/80
cp.async cg shared|shared::cta global $hint? $fetch? ; m m i:u32=16 a:u32=0-16/? $policy ; @70/80
cp.async ca shared|shared::cta global $hint? $fetch? ; m m i:u32=4,8,16 r:pred/! $policy ; @75/80
cp.async cg shared|shared::cta global $hint? $fetch? ; m m i:u32=16 r:pred/! $policy ; @75/80
cp.async.commit_group|cp.async.wait_all ; ; @70/80
cp.async.wait_group ; i:u32 ; @70/80
cp.async.mbarrier.arrive noinc? $shared? b64 ; m ; @70/80
cp.async.bulk.commit_group ; ; @80/90
cp.async.bulk.wait_group read? ; i:u32 ; @80/90
$cast = multicast::cluster
$mask = a:b16@multicast::cluster
cp.async.bulk shared::cluster|shared::cta@86 global $complete $cast? $hint? $scope?
  ; m m a:u32 m/b $mask $policy ; @80/90 $cast>shared::cluster
cp.async.bulk shared::cluster shared::cta $complete $scope? ; m m a:u32 m/b ; @80/90
cp.async.bulk global shared::cta bulk_group $hint? cp_mask@86/100? $scope?
  ; m m a:u32 $policy a:b16@cp_mask ; @80/90
cp.async.bulk.prefetch L2 global $hint? ; m a:u32 $policy ; @80/90
$reduction = and|or|xor|add|inc|dec|min|max
cp.reduce.async.bulk shared::cluster shared::cta $complete $reduction b32|u32|s32|u64
  ; m m a:u32 m/b ; @80/90 $integer_rules u64>add
cp.reduce.async.bulk global shared::cta bulk_group $hint? $reduction noftz?
  f16|bf16|b32|b64|$long|f32|f64 ; m m a:u32 $policy
  ; @80/90 $integer_rules f32|f64>add noftz>f16|bf16 noftz>add add&f16|bf16>noftz
$rank = 1d#1|2d#2|3d#3|4d#4|5d#5
$group = cta_group::1|cta_group::2
$tensor_load = shared::cluster|shared::cta@86 global $complete $cast? $hint?
  cta_group::1@86/tensor|cta_group::2@86/tensor?
$tensor_rules = @80/90 $cast>shared::cluster
$im2col = 3d#3=1|4d#4=2|5d#5=3 im2col
$im2col_wide = 3d#3|4d#4|5d#5 im2col::w@86/100|im2col::w::128@86/tensor
cp.async.bulk.tensor $rank tile? $tensor_load ; m/b T:s32*g m/b $mask $policy ; $tensor_rules
cp.async.bulk.tensor 2d tile::gather4@86/100 $tensor_load ; m/b T:s32*5 m/b $mask $policy
  ; $tensor_rules shared::cluster^86/tensor
cp.async.bulk.tensor $im2col $tensor_load ; m/b T:s32*g m/b a:u16*n $mask $policy ; $tensor_rules
cp.async.bulk.tensor $im2col_wide $tensor_load ; m/b T:s32*g m/b a:u16*2 a:b16/+@$cast $policy
  ; $tensor_rules shared::cluster^86/tensor
cp.async.bulk.tensor $rank tile|im2col_no_offs? global shared::cta bulk_group $hint?
  ; T:s32*g m/b $policy ; @80/90 im2col_no_offs!1d|2d
cp.async.bulk.tensor 2d tile::scatter4 global shared::cta bulk_group $hint? ; T:s32*5 m/b $policy
  ; @86/tensor
cp.reduce.async.bulk.tensor $rank tile|im2col_no_offs? global shared::cta $reduction bulk_group
  $hint?
  ; T:s32*g m/b $policy ; @80/90 im2col_no_offs!1d|2d
cp.async.bulk.prefetch.tensor $rank tile? L2 global $hint? ; T:s32*g $policy ; @80/90
cp.async.bulk.prefetch.tensor 2d tile::gather4 L2 global $hint? ; T:s32*5 $policy ; @86/tensor
cp.async.bulk.prefetch.tensor $im2col L2 global $hint? ; T:s32*g a:u16*n $policy ; @80/90
cp.async.bulk.prefetch.tensor $im2col_wide L2 global $hint? ; T:s32*g a:u16*2 $policy ; @86/tensor
$replace = tile global|shared::cta? b1024
tensormap.replace $replace global_address b64 ; m a:1 ; @83/specific
tensormap.replace $replace rank b32 ; m a:1 ; @83/specific
tensormap.replace $replace box_dim|global_dim|element_stride b32 ; m i:u32=0-4 a:1 ; @83/specific
tensormap.replace $replace global_stride b64 ; m i:u32=0-4 a:1 ; @83/specific
tensormap.replace $replace elemtype b32 ; m i:1=0-15 ; @83/specific
tensormap.replace $replace interleave_layout b32 ; m i:1=0-2 ; @83/specific
tensormap.replace $replace swizzle_mode b32 ; m i:1=0-3 ; @83/specific
tensormap.replace $replace swizzle_mode b32 ; m i:1=4 ; @88/sm_103a
tensormap.replace $replace swizzle_atomicity b32 ; m i:1=0-3 ; @86/blackwell
tensormap.replace $replace fill_mode b32 ; m i:1=0-1 ; @83/specific
tensormap.cp_fenceproxy global shared::cta tensormap::generic release $scope sync aligned
  ; m m i:u32=128 ; @83/90
)";
