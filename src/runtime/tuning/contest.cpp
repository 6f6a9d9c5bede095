#include "runtime/tuning/contest.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <exception>
#include <limits>

#include "runtime/tuning/scratch.hpp"
#include "support/failure.hpp"

namespace tessel::runtime {
namespace {

using Clock = std::chrono::steady_clock;
using Outcome = TuningResult::Outcome;
using Start = Scratch::Start;

/// Candidates take turns, so that a change of clock speed or of load meets them all.
constexpr unsigned rounds = 6;
constexpr unsigned most_runs_in_turn = 16;
constexpr double turn_seconds = 2e-3;
/// One has no more turns if even its quickest of this many runs is this much slower than the best.
constexpr std::size_t telling_runs = 3;
constexpr double hopeless_ratio = 1.5;
/// Nor has one whose runs have taken this long.
constexpr double enough_seconds = 0.5;
/// A device's clock may be too coarse to see a short run.
constexpr double least_seconds = 1e-9;

/// How the note of such a failure starts. It is stored.
constexpr std::string_view lack_of_memory = "it ran out of memory: ";

/// Silent for the first second, and then a line a second at most.
class Progress {
 public:
  explicit Progress(const std::string& title) : title_(title) {}

  void step(const char* doing, std::size_t number, std::size_t count) {
    if (Clock::now() - latest_ < std::chrono::seconds(1)) return;
    show(fmt::format("{} {} of {}", doing, number + 1, count));
  }

  void finish() {
    if (!has_shown_) return;
    const std::chrono::duration<double> taken = Clock::now() - start_;
    show(fmt::format("done in {:.1f} s", taken.count()));
  }

 private:
  void show(const std::string& text) {
    std::fprintf(stderr, "tuning %s: %s\n", title_.c_str(), text.c_str());
    latest_ = Clock::now();
    has_shown_ = true;
  }

  const std::string& title_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point latest_ = start_;
  bool has_shown_ = false;
};

struct Entrant {
  bool is_running() const { return result.outcome == Outcome::timed; }

  void add(const std::vector<double>& seconds) {
    for (const double each : seconds) spent += samples.emplace_back(each);
    std::ranges::sort(samples);
    result.seconds = std::max(samples[(samples.size() - 1) / 2], least_seconds);
  }

  std::size_t position;
  TuningResult result;
  std::vector<double> samples = {};
  double spent = 0;
};

class Contest {
 public:
  Contest(DeviceState& device, const TuningProblem& problem, Tuner::Launch launch,
          const std::string& title)
      : problem_(problem), scratch_(device, problem.outputs, launch), progress_(title) {}

  std::vector<TuningResult> hold(const Standings& known) {
    const std::optional<std::size_t> champion = fastest(known);
    for (std::size_t i = 0; i < known.size(); ++i) {
      const bool may_be_reference =
          !reference_ && known[i] && known[i]->outcome != Outcome::disagreed;
      if (known[i] && i != champion && !may_be_reference) continue;
      progress_.step("checking candidate", i, known.size());
      check(entrants_.emplace_back(Entrant{i, {problem_.candidates[i]}}));
    }
    for (unsigned round = 0; round < rounds; ++round) take_turns(round);
    if (std::ranges::none_of(entrants_, &Entrant::is_running)) {
      std::rethrow_exception(first_failure_);
    }
    progress_.finish();
    return news(known, champion);
  }

 private:
  static std::optional<std::size_t> fastest(const Standings& known) {
    std::optional<std::size_t> best;
    for (std::size_t i = 0; i < known.size(); ++i) {
      if (!known[i] || known[i]->outcome != Outcome::timed) continue;
      if (!best || known[i]->seconds < known[*best]->seconds) best = i;
    }
    return best;
  }

  /// Nothing if it fails, which puts it out.
  std::optional<std::vector<double>> run(Entrant& entrant, unsigned times, Start start) {
    try {
      return scratch_.run(entrant.position, times, start);
    } catch (const DeviceLost&) {
      throw;
    } catch (const std::exception& error) {
      const bool lacks_memory = dynamic_cast<const OutOfMemory*>(&error) != nullptr ||
                                dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
      entrant.result = {entrant.result.candidate, Outcome::failed, 0,
                        fmt::format("{}{}", lacks_memory ? lack_of_memory : "", error.what())};
      if (!first_failure_) first_failure_ = std::current_exception();
      return std::nullopt;
    }
  }

  /// Takes the latest run as the reference's. Gives whether doing nothing would pass for it.
  bool expect_latest() {
    expected_.clear();
    bool is_idle = true;
    for (std::size_t i = 0; i < problem_.outputs.size(); ++i) {
      const Bytes before = scratch_.initial(i, start_);
      const Expectation& made = expected_.emplace_back(problem_.outputs[i].span.type, before,
                                                       scratch_.result(i), problem_.tolerance);
      is_idle = is_idle && !made.disagreement(before);
    }
    return is_idle;
  }

  void make_reference(const Entrant& entrant) {
    reference_ = entrant.position;
    if (!expect_latest()) return;
    // The outputs hold the result already, which would hide what a candidate leaves unwritten.
    if (Entrant again = entrant; !run(again, 1, Start::zeros)) return;
    start_ = Start::zeros;
    expect_latest();
  }

  void check(Entrant& entrant) {
    if (!run(entrant, 1, start_)) return;
    if (!reference_) return make_reference(entrant);
    for (std::size_t i = 0; i < expected_.size(); ++i) {
      const std::optional<std::string> fault = expected_[i].disagreement(scratch_.result(i));
      if (!fault) continue;
      entrant.result.outcome = Outcome::disagreed;
      entrant.result.note =
          fmt::format("in output {}, {}, beside {}", i, *fault, problem_.candidates[*reference_]);
      return;
    }
  }

  void take_turns(unsigned round) {
    double best = std::numeric_limits<double>::infinity();
    for (const Entrant& entrant : entrants_) {
      if (entrant.is_running()) best = std::min(best, entrant.result.seconds);
    }
    for (Entrant& entrant : entrants_) {
      const double seconds = entrant.result.seconds;
      if (!entrant.is_running() || entrant.spent >= enough_seconds) continue;
      if (entrant.samples.size() >= telling_runs && entrant.samples[0] > hopeless_ratio * best) {
        continue;
      }
      progress_.step("timing round", round, rounds);
      const double runs =
          round == 0 ? 1 : std::clamp<double>(turn_seconds / seconds, 1, most_runs_in_turn);
      if (const auto taken = run(entrant, static_cast<unsigned>(runs), Start::outputs)) {
        entrant.add(*taken);
      }
    }
  }

  /// The known times may be of another shape in the bucket, so new ones take the champion's scale.
  std::vector<TuningResult> news(const Standings& known, std::optional<std::size_t> champion) {
    double scale = 1;
    for (const Entrant& entrant : entrants_) {
      if (entrant.position != champion || !entrant.is_running()) continue;
      scale = std::max(known[*champion]->seconds, least_seconds) / entrant.result.seconds;
    }
    std::vector<TuningResult> results;
    for (Entrant& entrant : entrants_) {
      // One that cannot do this shape keeps its time for the others.
      if (known[entrant.position] && entrant.result.outcome != Outcome::disagreed) continue;
      entrant.result.seconds *= scale;
      results.push_back(std::move(entrant.result));
    }
    return results;
  }

  const TuningProblem& problem_;
  Scratch scratch_;
  Progress progress_;
  std::vector<Entrant> entrants_;
  std::optional<std::size_t> reference_;
  std::vector<Expectation> expected_;
  /// Of the runs that are compared.
  Start start_ = Start::outputs;
  std::exception_ptr first_failure_;
};

}  // namespace

bool may_pass(const TuningResult& result) {
  return result.outcome == Outcome::failed && result.note.starts_with(lack_of_memory);
}

std::optional<std::vector<TuningResult>> hold_contest(DeviceState& device,
                                                      const TuningProblem& problem,
                                                      Tuner::Launch launch, const Standings& known,
                                                      const std::string& title) {
  std::optional<Contest> contest;
  try {
    contest.emplace(device, problem, launch, title);
  } catch (const OutOfMemory&) {
    return std::nullopt;
  }
  return contest->hold(known);
}

}  // namespace tessel::runtime
