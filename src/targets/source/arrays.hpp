// How a kernel uses its memories.
#pragma once

#include <vector>

#include "targets/source/dialect.hpp"

namespace tessel::source {

/// By memory.
std::vector<Array> arrays_of(const ir::Function& kernel);

/// The type of the elements of a matrix of floats.
ir::Type element_type(const ir::Fragment& fragment);

/// By node id, whether it is a barrier of a block or a warp that may stand between accesses to a
/// buffer that is written.
std::vector<bool> barriers_for_buffers(const ir::Function& kernel, std::span<const Array> arrays);

}  // namespace tessel::source
