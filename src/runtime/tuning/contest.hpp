// Checks candidates against a reference, and times those that pass.
#pragma once

#include <optional>

#include "runtime/device_state.hpp"

#include <tessel/tuning.hpp>

namespace tessel::runtime {

/// For each of a problem's candidates, its result if it has one.
using Standings = std::vector<std::optional<TuningResult>>;

/// Whether it is a failure that another process might not meet.
bool may_pass(const TuningResult& result);

/// The results that are to be added to `known`, or to replace some of it. Nothing if there is no
/// room for scratch copies. If no candidate runs, it throws what the first did. `title` is for the
/// lines of progress.
std::optional<std::vector<TuningResult>> hold_contest(DeviceState& device,
                                                      const TuningProblem& problem,
                                                      Tuner::Launch launch, const Standings& known,
                                                      const std::string& title);

}  // namespace tessel::runtime
