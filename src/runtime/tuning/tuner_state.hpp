// What a tuner knows: the results of its candidates, from this process and from the store.
#pragma once

#include <concepts>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include <tessel/tuning.hpp>

#include "runtime/tuning/contest.hpp"

namespace tessel::runtime {

/// The device and the bucket of a problem, spelt as they are stored.
struct Key {
  Key(const Device& of, const TuningProblem& problem, SourceLocation where);

  std::string device;
  std::string shape;
  const std::string& tag;
};

/// A candidate's place in the order in which they are tried.
struct Rank {
  enum class Class : std::uint8_t { untried_default, timed, untried, failed, disagreed };

  /// The result is null if the candidate has none.
  Rank(const TuningResult* result, std::size_t of);

  bool operator<(const Rank& other) const {
    return std::tie(kind, seconds, position) < std::tie(other.kind, other.seconds, other.position);
  }

  Class kind = Class::timed;
  double seconds;
  std::size_t position;
};

/// Any thread may use it.
class TunerState {
 public:
  explicit TunerState(std::string of) : name(std::move(of)) {}

  /// From the first to try on.
  std::vector<Rank> ranks(const Key& key, const TuningProblem& problem);
  Standings standings(const Key& key, const TuningProblem& problem);
  /// The same, without the stored failures that may have passed.
  Standings settled_standings(const Key& key, const TuningProblem& problem);
  bool needs_tuning(const Key& key, const TuningProblem& problem);
  /// Takes in what other processes have stored since.
  void refresh(const Key& key);
  /// Notes that a contest has no room, so that the problem needs no tuning from now on.
  void give_up(const Key& key);
  void keep(const Key& key, const std::vector<TuningResult>& results);

  const std::string name;

 private:
  struct Bucket {
    bool is_settled(const TuningResult* result) const {
      return result != nullptr && (!may_pass(*result) || tried.contains(result->candidate));
    }

    std::map<std::string, TuningResult> results;
    /// The candidates that it has run itself.
    std::set<std::string> tried;
    bool lacks_room = false;
  };
  /// By shape, and then by tag.
  using Buckets = std::map<std::string, std::map<std::string, Bucket>>;

  /// For these two, the mutex is held.
  Buckets& load(const std::string& device);
  Bucket& bucket_of(const Key& key);
  /// Passes the result of each candidate, or null, and whether that is settled.
  template <std::invocable<const TuningResult*, bool> Visit>
  void visit(const Key& key, const TuningProblem& problem, const Visit& take);

  std::mutex mutex_;
  std::map<std::string, Buckets> devices_;
};

}  // namespace tessel::runtime
