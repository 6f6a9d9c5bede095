// The Metal Shading Language, version 3.2, for Apple's GPUs.
#pragma once

#include "ir/profile.hpp"
#include "targets/source/dialect.hpp"

namespace tessel::metal {

ir::Profile profile();

/// For kernels that have been lowered for `profile()`. The words are buffer 0, and the buffers
/// follow as `ir::bindings_of` lists them. Shared memory is threadgroup slot 0, with an
/// `ir::SharedLayout`.
const source::Dialect& dialect();

}  // namespace tessel::metal
