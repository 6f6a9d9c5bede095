// How a kernel uses its memories.
#pragma once

#include <vector>

#include "targets/source/dialect.hpp"

namespace tessel::source {

/// By memory.
std::vector<Array> arrays_of(const ir::Function& kernel);

/// By node id, whether it is a barrier that may stand between accesses to a buffer that is written.
std::vector<bool> barriers_for_buffers(const ir::Function& kernel, std::span<const Array> arrays);

}  // namespace tessel::source
