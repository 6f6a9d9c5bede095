// The instructions for loads, stores, atomic operations and fences.
#pragma once

#include "targets/ptx/emitter.hpp"

namespace tessel::nvptx {

void write_load(Emitter& out, const ir::Node& load);
/// It gives zeros if it misses its buffer, whose `counted_bytes` must be known.
void write_load_within_buffer(Emitter& out, const ir::Node& load);
void write_store(Emitter& out, const ir::Node& store);
/// `is_read` tells whether anything uses its result.
void write_atomic(Emitter& out, const ir::Node& node, bool is_read);
void write_fence(Emitter& out, const ir::Node& fence);

}  // namespace tessel::nvptx
