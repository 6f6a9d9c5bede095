// Stacks that take turns on one thread of the host, for x86-64.
#pragma once

#include <cstddef>
#include <span>

namespace tessel::stand_in {

/// Where a suspended stack resumes.
using Continuation = void*;

/// Suspends the caller into `from`, and resumes `to`.
extern "C" void tessel_stand_in_switch(Continuation* from, Continuation to);

/// One of this host thread's stacks, which are made on demand and last as long as it does.
std::span<std::byte> fiber_stack(std::size_t index);

/// Readies `stack` to run `function`, which must never return.
Continuation begin_on(std::span<std::byte> stack, void (*function)());

}  // namespace tessel::stand_in
