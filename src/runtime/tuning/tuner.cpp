// What a tuner knows, and the choices that it makes from that.
#include <tessel/tuning.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <exception>
#include <map>
#include <set>

#include "runtime/storage/database.hpp"
#include "runtime/storage/folder.hpp"
#include "runtime/storage/tuning_export.hpp"
#include "runtime/supervision.hpp"
#include "runtime/tuning/contest.hpp"
#include "support/failure.hpp"

namespace tessel {
namespace runtime {
namespace {

using Outcome = TuningResult::Outcome;

/// The device and the bucket of a problem, spelt as they are stored.
struct Key {
  Key(const Device& of, const TuningProblem& problem, SourceLocation where) : tag(problem.tag) {
    const detail::Counts& sizes = problem.shape;
    if (sizes.size > detail::Counts::capacity || sizes.negative) {
      fail<ArgumentError>(where, "a tuning problem's shape has up to {} sizes, none negative",
                          detail::Counts::capacity);
    }
    if (problem.candidates.empty())
      fail<ArgumentError>(where, "a tuning problem needs a candidate");
    for (unsigned i = 0; i < sizes.size; ++i) {
      const std::uint64_t size = std::min(sizes.items[i], std::uint64_t{1} << 63);
      if (i > 0) shape += 'x';
      shape += fmt::format_int(size == 0 ? 0 : std::bit_ceil(size)).c_str();
    }
    // Two devices of one model share their results, so the index is left out.
    device.reserve(of.description().size() + 32);
    device.append(of.name(), 0, of.name().find(':')).append(": ").append(of.description());
    if (const Features& features = of.features(); features.simd_registers != 0) {
      device.append(", threads: ").append(fmt::format_int(features.processor_count).c_str());
    }
  }

  std::string device;
  std::string shape;
  const std::string& tag;
};

/// A candidate's place in the order in which they are tried.
struct Rank {
  enum class Class : std::uint8_t { untried_default, timed, untried, failed, disagreed };

  Rank(const TuningResult* result, std::size_t of)
      : seconds(result != nullptr ? result->seconds : 0), position(of) {
    if (result == nullptr) {
      kind = position == 0 ? Class::untried_default : Class::untried;
    } else if (result->outcome != Outcome::timed) {
      kind = result->outcome == Outcome::failed ? Class::failed : Class::disagreed;
    }
  }

  bool operator<(const Rank& other) const {
    return std::tie(kind, seconds, position) < std::tie(other.kind, other.seconds, other.position);
  }

  Class kind = Class::timed;
  double seconds;
  std::size_t position;
};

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

class TunerState {
 public:
  explicit TunerState(std::string of) : name(std::move(of)) {}

  /// From the first to try on.
  std::vector<Rank> ranks(const Key& key, const TuningProblem& problem) {
    std::vector<Rank> found;
    found.reserve(problem.candidates.size());
    visit(key, problem,
          [&](const TuningResult* result) { found.emplace_back(result, found.size()); });
    std::sort(found.begin(), found.end());
    return found;
  }

  Standings standings(const Key& key, const TuningProblem& problem) {
    Standings found;
    visit(key, problem, [&](const TuningResult* result) {
      found.push_back(result != nullptr ? std::optional(*result) : std::nullopt);
    });
    return found;
  }

  bool needs_tuning(const Key& key, const TuningProblem& problem) {
    bool has_untried = false;
    visit(key, problem, [&](const TuningResult* result) { has_untried |= result == nullptr; });
    if (!has_untried) return false;
    const std::scoped_lock lock(mutex_);
    return !bucket_of(key).lacks_room;
  }

  /// Takes in what other processes have stored since.
  void refresh(const Key& key) {
    const std::scoped_lock lock(mutex_);
    load(key.device);
  }

  void give_up(const Key& key) {
    const std::scoped_lock lock(mutex_);
    bucket_of(key).lacks_room = true;
  }

  void keep(const Key& key, const std::vector<TuningResult>& results) {
    std::vector<storage::TuningRow> rows;
    rows.reserve(results.size());
    for (const TuningResult& result : results) {
      const std::scoped_lock lock(mutex_);
      bucket_of(key).results[result.candidate] = result;
      rows.push_back({name, key.device, key.shape, key.tag, result});
    }
    const std::optional<storage::TuningStore> store = storage::TuningStore::from_settings();
    try {
      if (store) store->keep(rows);
    } catch (const storage::Unusable& trouble) {
      warn(*store, trouble);
    }
  }

  const std::string name;

 private:
  struct Bucket {
    std::map<std::string, TuningResult> results;
    bool lacks_room = false;
  };
  /// By shape, and then by tag.
  using Buckets = std::map<std::string, std::map<std::string, Bucket>>;

  /// The file is left as it is, with whatever can still be saved from it.
  static void warn(const storage::TuningStore& store, const storage::Unusable& trouble) {
    trouble.warn(store.file(), fmt::format("new tuning results last only as long as this process{}",
                                           trouble.fault == storage::Fault::damaged
                                               ? ", until `tessel cache clear --tuning`"
                                               : ""));
  }

  /// For these two, the mutex is held.
  Buckets& load(const std::string& device) {
    const std::optional<storage::TuningStore> store = storage::TuningStore::from_settings();
    Buckets& buckets = devices_[device];
    if (!store) return buckets;
    try {
      for (const storage::TuningRow& row : store->find(name, device)) {
        buckets[row.shape][row.tag].results[row.result.candidate] = row.result;
      }
    } catch (const storage::Unusable& trouble) {
      warn(*store, trouble);
    }
    return buckets;
  }

  Bucket& bucket_of(const Key& key) {
    const auto known = devices_.find(key.device);
    return (known != devices_.end() ? known->second : load(key.device))[key.shape][key.tag];
  }

  /// Passes the result of each candidate, or null.
  template <std::invocable<const TuningResult*> Visit>
  void visit(const Key& key, const TuningProblem& problem, const Visit& take) {
    const std::scoped_lock lock(mutex_);
    const auto& results = bucket_of(key).results;
    for (const std::string& candidate : problem.candidates) {
      const auto found = results.find(candidate);
      take(found != results.end() ? &found->second : nullptr);
    }
  }

  std::mutex mutex_;
  std::map<std::string, Buckets> devices_;
};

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
  if (const auto results =
          runtime::hold_contest(*holder, problem, launch, state_->standings(key, problem), title)) {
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
