// Everything needed to write kernels, without the means to run them.
#pragma once

#include <tessel/lang/atomic.hpp>
#include <tessel/lang/bits.hpp>
#include <tessel/lang/comptime.hpp>
#include <tessel/lang/control.hpp>
#include <tessel/lang/debug.hpp>
#include <tessel/lang/math.hpp>
#include <tessel/lang/memory.hpp>
#include <tessel/lang/operators.hpp>
#include <tessel/lang/optional.hpp>
#include <tessel/lang/simd_memory.hpp>
#include <tessel/lang/simd_views.hpp>
#include <tessel/lang/structs.hpp>
#include <tessel/lang/threads.hpp>
#include <tessel/lang/warp.hpp>
