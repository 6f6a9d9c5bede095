// Control flow, barriers, fences, and what a warp does together.
#include "ptx/forms/table.hpp"

const std::string_view tessel::ptx::table::synchronization = R"(
bra uni? ; l
brx.idx uni? ; a:u32 k ; @60/30
ret uni? ;
exit|trap ;
brkpt ; ; @10/11
nanosleep u32 ; a ; @62/70
pmevent ; i:u32=0-15
pmevent mask ; i:u32=0-65535 ; @30/20
setmaxnreg.inc|setmaxnreg.dec sync aligned u32|s32 ; i=24-256 ; @80/specific
griddepcontrol launch_dependents|wait ; ; @78/90

$barrier = a:u32=0-15
bar cta@78? sync all|any? ; $barrier a:u32/?
bar cta@78? arrive all|any? ; $barrier a:u32 ; @20/20
bar cta@78? red popc all|any? u32 ; d $barrier a:u32/? a:pred/! ; @20/20
bar cta@78? red and|or all|any? pred ; d $barrier a:u32/? a:pred/! ; @20/20
barrier cta@78? sync aligned? ; $barrier a:u32/? ; @60/30
barrier cta@78? arrive aligned? ; $barrier a:u32 ; @60/30
barrier cta@78? red popc aligned? u32 ; d $barrier a:u32/? a:pred/! ; @60/30
barrier cta@78? red and|or aligned? pred ; d $barrier a:u32/? a:pred/! ; @60/30
bar.warp sync ; a:b32 ; @60/30
barrier.cluster.arrive release@80|relaxed@80? aligned? ; ; @78/90
barrier.cluster.wait acquire@80? aligned? ; ; @78/90

membar cta|gl|sys@20/20 ;
membar.proxy alias ; ; @75/60
fence sc|acq_rel|acquire|release? $scope ; ; @60/70
$restricted = sync_restrict::shared::cta@86|sync_restrict::shared::cluster@86?
fence mbarrier_init release cluster $restricted ; ; @80/90
fence acquire sync_restrict::shared::cluster cluster ; ; @86/90
fence release sync_restrict::shared::cta cluster ; ; @86/90
fence.proxy alias $restricted ; ; @75/70
$proxy_space = global|shared|shared::cta|shared::cluster?
fence.proxy async $proxy_space $restricted ; ; @80/90
fence.proxy tensormap::generic release $scope $proxy_space $restricted ; ; @83/90
fence.proxy tensormap::generic acquire $scope $proxy_space ; m:any i:u32=128 ; @83/90
fence.proxy async::generic acquire sync_restrict::shared::cluster cluster $proxy_space ; ; @86/90
fence.proxy async::generic release sync_restrict::shared::cta cluster $proxy_space ; ; @86/90

shfl up|down|bfly|idx b32 ; d/| a a a ; @30/30 @-64/70
shfl sync up|down|bfly|idx b32 ; d/| a a a a:u32 ; @60/30
vote all|any|uni pred ; d a/! ; @12/12 @-64/70
vote ballot b32 ; d a:pred/! ; @20/20 @-64/70
vote sync all|any|uni pred ; d a/! a:u32 ; @60/30
vote sync ballot b32 ; d a:pred/! a:u32 ; @60/30
match any sync b32|b64 ; d:u32 a a:u32 ; @60/70
match all sync b32|b64 ; d:u32/|_ a a:u32 ; @60/70
activemask b32 ; d ; @62/30
redux sync add|min|max u32|s32 ; d a a:u32 ; @70/80
redux sync and|or|xor b32 ; d a a:u32 ; @70/80
redux sync min|max abs? NaN? f32 ; d a a:u32 ; @86/sm_100
elect sync ; d:b32/|&_ a:u32 ; @80/90

$near = cta@80|cluster@80/90?
$paired = relaxed|acquire|release>cta|cluster cta|cluster>relaxed|acquire|release
$arrive = mbarrier.arrive|mbarrier.arrive_drop
$release = release@80|relaxed@80/90? $near
$acquire = acquire@80|relaxed@80/90? $near $shared? b64
mbarrier.init $shared? b64 ; m a:u32 ; @70/80
mbarrier.inval $shared? b64 ; m ; @70/80
mbarrier.expect_tx|mbarrier.complete_tx relaxed? $near $all_shared? b64 ; m a:u32 ; @80/90 $paired
$arrive $release $shared? b64 ; d/_ m ; @70/80 $paired
$arrive $release $shared? b64 ; d/_ m a:u32/~ ; @78/90 $paired
$arrive expect_tx $release $shared? b64 ; d/_ m a:u32/~ ; @80/90 $paired
$arrive $release shared::cluster b64 ; _ m a:u32/?~ ; @80/90 $paired
$arrive expect_tx $release shared::cluster b64 ; _ m a:u32 ; @80/90 $paired
$arrive noComplete release@80? cta@80? $shared? b64 ; d/_ m a:u32/~ ; @70/80 $paired
mbarrier.test_wait $acquire ; d:pred m a ; @70/80 $paired
mbarrier.test_wait parity $acquire ; d:pred m a:u32=0-1 ; @71/80 $paired
mbarrier.try_wait $acquire ; d:pred m a a:u32/? ; @78/90 $paired
mbarrier.try_wait parity $acquire ; d:pred m a:u32=0-1 a:u32/? ; @78/90 $paired
mbarrier.pending_count b64 ; d:u32 a ; @70/80

clusterlaunchcontrol.try_cancel async shared::cta? $complete multicast::cluster::all@86/blackwell?
  b128
  ; m m ; @86/100
clusterlaunchcontrol.query_cancel is_canceled pred b128 ; d a:1 ; @86/100
clusterlaunchcontrol.query_cancel get_first_ctaid v4 b32 b128 ; d*4/_ a:1 ; @86/100
clusterlaunchcontrol.query_cancel get_first_ctaid::x|get_first_ctaid::y|get_first_ctaid::z b32 b128
  ; d a:1 ; @86/100
)";
