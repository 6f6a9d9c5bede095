// Times several implementations of one job under the same conditions.
#pragma once

#include <functional>
#include <span>
#include <vector>

namespace bench {

/// Work that may run asynchronously: `launch` starts it once, and `wait` ends all that was started.
struct Job {
  std::function<void()> launch;
  std::function<void()> wait = [] {};
};

/// The wall-clock seconds that `work` takes.
double seconds_of(const std::function<void()>& work);

/// The middle value of `samples`, which must not be empty.
double median(std::vector<double> samples);

/// The median seconds per launch of each job. The jobs take turns, so that a change in the load or
/// the clock of the machine falls on all alike.
std::vector<double> time_interleaved(std::span<const Job> jobs);

}  // namespace bench
