// The order of the passes. A kernel goes through these three stages in turn.
#pragma once

#include <span>

#include "ir/profile.hpp"
#include "lang/tracing.hpp"

namespace tessel::lower {

/// The trace in SSA form, with what holds for every launch. Throws a TraceError for a barrier that
/// threads may miss, or at `launch` for control flow that is too deep.
ir::Function optimize(lang::Traced& traced, const ir::Profile& profile, SourceLocation launch);

/// The kernel for launches whose memories are these, and in which the `idle` guards cannot fire.
ir::Function specialize(const ir::Function& kernel, std::vector<ir::Memory> memories,
                        std::span<const ir::Node* const> idle, bool fuses);

/// The kernel as a target's writer takes it: with no counted loop, no `print`, and no operation
/// that the profile lacks.
ir::Function fit_to(const ir::Profile& profile, const ir::Function& kernel);

}  // namespace tessel::lower
