// The functions of the host that shader code calls, and the grid that they serve.
#pragma once

#include <cstdint>
#include <string_view>

#include "stand_in/engine/code.hpp"

namespace tessel::stand_in {

inline constexpr std::string_view hook_prefix = "__stand_in_";

/// A function that waits takes its site as its first argument.
enum class Waits { never, for_warp, for_threadgroup };

struct Hook {
  std::uintptr_t address;
  Waits waits;
};

/// Finds a hook by its name without the prefix.
const Hook& hook_named(std::string_view name);

/// Runs the threadgroups in order on the calling thread. Throws the first `Finding`.
void run_grid(const Code& code, const Launch& launch);

}  // namespace tessel::stand_in
