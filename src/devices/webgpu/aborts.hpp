// wgpu-native aborts if its driver fails while it opens, writes to, submits to, polls or releases a
// device. No callback comes first, and its panic cannot be caught, so the signal is all that there
// is to go by.
#pragma once

#include <tessel/runtime/call.hpp>

namespace tessel::webgpu {

/// Does `call`, which throws nothing and owns nothing. Gives false if it aborts.
bool survives(detail::Callback<> call) noexcept;

}  // namespace tessel::webgpu
