#include "runtime/tuning/tuner_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "runtime/storage/database.hpp"
#include "runtime/storage/tuning_store.hpp"
#include "support/failure.hpp"

namespace tessel::runtime {
namespace {

using Outcome = TuningResult::Outcome;

/// The file is left as it is, with whatever can still be saved from it.
void warn(const storage::TuningStore& store, const storage::Unusable& trouble) {
  trouble.warn(store.file(), fmt::format("new tuning results last only as long as this process{}",
                                         trouble.fault == storage::Fault::damaged
                                             ? ", until `tessel cache clear --tuning`"
                                             : ""));
}

}  // namespace

Key::Key(const Device& of, const TuningProblem& problem, SourceLocation where) : tag(problem.tag) {
  const detail::Counts& sizes = problem.shape;
  if (sizes.size > detail::Counts::capacity || sizes.negative) {
    fail<ArgumentError>(where, "a tuning problem's shape has up to {} sizes, none negative",
                        detail::Counts::capacity);
  }
  if (problem.candidates.empty()) fail<ArgumentError>(where, "a tuning problem needs a candidate");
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

Rank::Rank(const TuningResult* result, std::size_t of)
    : seconds(result != nullptr ? result->seconds : 0), position(of) {
  if (result == nullptr) {
    kind = position == 0 ? Class::untried_default : Class::untried;
  } else if (result->outcome != Outcome::timed) {
    kind = result->outcome == Outcome::failed ? Class::failed : Class::disagreed;
  }
}

TunerState::Buckets& TunerState::load(const std::string& device) {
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

TunerState::Bucket& TunerState::bucket_of(const Key& key) {
  const auto known = devices_.find(key.device);
  return (known != devices_.end() ? known->second : load(key.device))[key.shape][key.tag];
}

template <std::invocable<const TuningResult*, bool> Visit>
void TunerState::visit(const Key& key, const TuningProblem& problem, const Visit& take) {
  const std::scoped_lock lock(mutex_);
  const Bucket& bucket = bucket_of(key);
  for (const std::string& candidate : problem.candidates) {
    const auto found = bucket.results.find(candidate);
    const TuningResult* result = found != bucket.results.end() ? &found->second : nullptr;
    take(result, bucket.is_settled(result));
  }
}

std::vector<Rank> TunerState::ranks(const Key& key, const TuningProblem& problem) {
  std::vector<Rank> found;
  found.reserve(problem.candidates.size());
  visit(key, problem,
        [&](const TuningResult* result, bool) { found.emplace_back(result, found.size()); });
  std::sort(found.begin(), found.end());
  return found;
}

Standings TunerState::standings(const Key& key, const TuningProblem& problem) {
  Standings found;
  visit(key, problem, [&](const TuningResult* result, bool) {
    found.push_back(result != nullptr ? std::optional(*result) : std::nullopt);
  });
  return found;
}

Standings TunerState::settled_standings(const Key& key, const TuningProblem& problem) {
  Standings found;
  visit(key, problem, [&](const TuningResult* result, bool is_settled) {
    found.push_back(is_settled ? std::optional(*result) : std::nullopt);
  });
  return found;
}

bool TunerState::needs_tuning(const Key& key, const TuningProblem& problem) {
  bool has_untried = false;
  visit(key, problem, [&](const TuningResult*, bool is_settled) { has_untried |= !is_settled; });
  if (!has_untried) return false;
  const std::scoped_lock lock(mutex_);
  return !bucket_of(key).lacks_room;
}

void TunerState::refresh(const Key& key) {
  const std::scoped_lock lock(mutex_);
  load(key.device);
}

void TunerState::give_up(const Key& key) {
  const std::scoped_lock lock(mutex_);
  bucket_of(key).lacks_room = true;
}

void TunerState::keep(const Key& key, const std::vector<TuningResult>& results) {
  std::vector<storage::TuningRow> rows;
  rows.reserve(results.size());
  for (const TuningResult& result : results) {
    const std::scoped_lock lock(mutex_);
    bucket_of(key).results[result.candidate] = result;
    bucket_of(key).tried.insert(result.candidate);
    rows.push_back({name, key.device, key.shape, key.tag, result});
  }
  const std::optional<storage::TuningStore> store = storage::TuningStore::from_settings();
  try {
    if (store) store->keep(rows);
  } catch (const storage::Unusable& trouble) {
    warn(*store, trouble);
  }
}

}  // namespace tessel::runtime
