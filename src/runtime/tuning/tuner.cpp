// When a tuner holds a contest, and which candidate it runs.
#include <tessel/tuning.hpp>

#include <fmt/format.h>

#include <exception>
#include <mutex>
#include <set>

#include "runtime/storage/folder.hpp"
#include "runtime/storage/tuning_export.hpp"
#include "runtime/supervision.hpp"
#include "runtime/tuning/contest.hpp"
#include "runtime/tuning/tuner_state.hpp"
#include "support/failure.hpp"

namespace tessel {
namespace runtime {
namespace {

void require_name(const std::string& name, const char* what, SourceLocation where) {
  if (!name.empty() && storage::is_exportable(name)) return;
  fail<ArgumentError>(where, "{} needs a name in UTF-8, which \"{}\" is not", what, name);
}

void require_sound(const TuningProblem& problem, SourceLocation where) {
  std::set<std::string_view> names;
  for (const std::string& name : problem.candidates) {
    require_name(name, "a candidate", where);
    if (names.insert(name).second) continue;
    fail<ArgumentError>(where, "two candidates are named \"{}\"; results go by name", name);
  }
  if (!storage::is_exportable(problem.tag)) {
    fail<ArgumentError>(where, "a tuning problem's tag must be UTF-8");
  }
  if (!(problem.tolerance.value_or(0) >= 0)) {
    fail<ArgumentError>(where, "a tolerance must be 0 or more, not {}", *problem.tolerance);
  }
  if (problem.outputs.empty()) {
    fail<ArgumentError>(where, "tuning needs the outputs, to keep them intact and to compare them");
  }
}

/// Null if the outputs have no elements.
DeviceState* holder_of_outputs(const Device& device, const TuningProblem& problem,
                               SourceLocation where) {
  DeviceState* holder = nullptr;
  for (const auto& [span] : problem.outputs) {
    if (span.allocation == nullptr || span.count == 0) continue;
    holder = &span.allocation->device();
    // The copies of a Device share this string.
    if (&holder->name() == &device.name()) continue;
    fail<ArgumentError>(where, "an output belongs to another open device ({}) than this one ({})",
                        holder->name(), device.name());
  }
  return holder;
}

/// Two contests at once would spoil each other's times. A candidate may hold one of its own.
std::recursive_mutex& contest_mutex() {
  // Never destroyed: a static object's destructor may launch.
  static auto* const mutex = new std::recursive_mutex;
  return *mutex;
}

}  // namespace
}  // namespace runtime

using runtime::Key;
using runtime::Rank;

Tuner::Tuner(std::string name, SourceLocation where)
    : state_(std::make_shared<runtime::TunerState>(std::move(name))) {
  runtime::require_name(state_->name, "a tuner", where);
}

void Tuner::tune(const Device& device, const TuningProblem& problem, Launch launch,
                 SourceLocation where) const {
  const Key key(device, problem, where);
  if (problem.candidates.size() == 1 || !state_->needs_tuning(key, problem)) return;
  runtime::require_sound(problem, where);
  runtime::DeviceState* holder = runtime::holder_of_outputs(device, problem, where);
  if (holder == nullptr) return;

  const std::scoped_lock lock(runtime::contest_mutex());
  state_->refresh(key);
  if (!state_->needs_tuning(key, problem)) return;
  // An earlier kernel's failure is the caller's, and no candidate's.
  device.sync();
  const std::string title = fmt::format("{} {}{}{} on {}", state_->name, key.shape,
                                        key.tag.empty() ? "" : " ", key.tag, device.name());
  if (const auto results = runtime::hold_contest(*holder, problem, launch,
                                                 state_->settled_standings(key, problem), title)) {
    return state_->keep(key, *results);
  }
  state_->give_up(key);
  storage::warn_once(title,
                     fmt::format("{} is not tuned: copies of its outputs have no room", title));
}

std::size_t Tuner::run(const Device& device, const TuningProblem& problem, Launch launch,
                       SourceLocation where) const {
  std::exception_ptr first_failure;
  for (const Rank& rank : state_->ranks(Key(device, problem, where), problem)) {
    if (rank.kind == Rank::Class::disagreed) break;
    const runtime::Supervision supervision(problem.outputs);
    try {
      launch(rank.position);
      return rank.position;
    } catch (const DeviceLost&) {
      throw;
    } catch (const KernelError&) {
      // The candidate has waited, and this may be the failure of any earlier launch.
      throw;
    } catch (const std::exception&) {
      // Another would start from outputs that are no longer the caller's.
      if (supervision.has_written_output() || problem.outputs.empty()) throw;
      if (!first_failure) first_failure = std::current_exception();
    }
  }
  if (first_failure) std::rethrow_exception(first_failure);
  fail<ArgumentError>(where,
                      "each of these candidates for {} disagreed with the reference when it was "
                      "tuned; once it is mended, rename it or run `tessel cache clear --tuning`",
                      state_->name);
}

std::optional<std::size_t> Tuner::winner(const Device& device, const TuningProblem& problem,
                                         SourceLocation where) const {
  const Rank best = state_->ranks(Key(device, problem, where), problem).front();
  return best.kind == Rank::Class::timed ? std::optional(best.position) : std::nullopt;
}

std::vector<TuningResult> Tuner::results(const Device& device, const TuningProblem& problem,
                                         SourceLocation where) const {
  std::vector<TuningResult> found;
  for (auto& result : state_->standings(Key(device, problem, where), problem)) {
    if (result) found.push_back(std::move(*result));
  }
  return found;
}

}  // namespace tessel
