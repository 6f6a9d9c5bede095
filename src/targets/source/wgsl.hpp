// WGSL with no extension, as browsers and wgpu take it.
#pragma once

#include "ir/profile.hpp"
#include "targets/source/dialect.hpp"

namespace tessel::wgsl {

inline constexpr const char* entry_name = "main";

/// Its limits are WebGPU's defaults, and its arithmetic is not trusted.
ir::Profile profile();

/// For kernels that have been lowered for `profile()`. All is in group 0: the words are binding 0,
/// a uniform buffer, and the buffers follow as `ir::bindings_of` lists them.
const source::Dialect& dialect();

}  // namespace tessel::wgsl
