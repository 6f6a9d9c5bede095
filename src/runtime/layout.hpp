// Shapes and strides on the host.
#pragma once

#include <tessel/runtime/buffer.hpp>

namespace tessel::runtime {

/// One more than the offset of a tensor's last element; 0 if it has none. It saturates.
std::uint64_t elements_reached(const detail::Layout& layout);

}  // namespace tessel::runtime
