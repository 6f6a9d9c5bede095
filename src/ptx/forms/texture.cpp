// Textures, samplers and surfaces.
#include "ptx/forms/table.hpp"

const std::string_view tessel::ptx::table::texture = R"(
$geometry = 1d#1|2d#2|3d#4|a1d#2@23|a2d#4@23|cube#4@30|acube#4@30|2dms#4@32/30|
  a2dms#4@32/30 uni?
$texel = v4=4 u32|s32|f32|f16@42/53 s32|f32
$texel_pair = v2=2 f16x2@42/53 s32|f32
$extras = a:s32*0/? a:f32/?
$sampled = d*n/|_ t:1*g
$coordinates = cube|acube>f32 2dms|a2dms>s32
$mipmapped = cube|acube>f32 2dms|a2dms>
tex|tex.base $geometry $texel ; $sampled $extras ; $coordinates
tex|tex.base $geometry $texel_pair ; $sampled $extras ; $coordinates
tex.level $geometry $texel ; $sampled a:any/~ $extras ; @31/20 $mipmapped
tex.level $geometry $texel_pair ; $sampled a:any/~ $extras ; @31/20 $mipmapped
tex.grad $geometry $texel ; $sampled a:f32*0 a:f32*0 $extras ; @31/20 $mipmapped
tex.grad $geometry $texel_pair ; $sampled a:f32*0 a:f32*0 $extras ; @31/20 $mipmapped
tld4 r|g|b|a 2d#2|a2d#4@43/30|cube#4@43/30|acube#4@43/30 v4=4 u32|s32|f32 f32 uni?
  ; $sampled $extras ; @22/20
txq width|height|depth|channel_data_type@21|channel_order@21|normalized_coords|array_size@41|
  num_mipmap_levels@41|num_samples@41|force_unnormalized_coords@22|filter_mode|addr_mode_0|
  addr_mode_1|addr_mode_2 b32 ; d m:u64 ; @15
txq.level width|height|depth b32 ; d m:u64 a:s32/~ ; @43/30
suq width|height|depth|channel_data_type@21|channel_order@21|array_size@41|memory_layout@42 b32
  ; d m:u64 ; @15
istypep texref|samplerref|surfref ; d:pred x:u64 ; @40/30

$plain_surface = 1d#1|2d#2|3d#4@15/20
$surface = $plain_surface|a1d#2@30/20|a2d#4@30/20
$clamp = trap|clamp@20/20|zero@20/20
suld.b $surface ca|cg|cs|cv? v2=2|v4=4? b8|$bits $clamp ; d*n/+~ t:s32*g ; @15 v4!b64
sust.b $surface wb|cg|cs|wt? v2=2|v4=4? b8|$bits $clamp ; t:s32*g a*n/+~ ; @15 v4!b64
sust.p $surface wb|cg|cs|wt? v2=2|v4=4? b32 $clamp ; t:s32*g a*n/+~ ; @20/20
sust.p $surface wb|cg|cs|wt? b8|b16 $clamp ; t:s32*g a*4/+~ ; @15
sust.b|sust.p $surface wb|cg|cs|wt? v2|v4 b8|$bits $clamp ; t:s32*g a/+ ; @15 v4!b64
sured.b add|min|max|and|or $plain_surface u32|s32|u64|s64|b32 $clamp ; t:s32*g a/+
  ; @20/20 and|or>b32 b32>and|or add!s64 min|max&u64|s64^81/50
sured.p add|min|max|and|or $plain_surface b32|b64@81/50 $clamp ; t:s32*g a/+ ; @20/20 b64>min|max
)";
