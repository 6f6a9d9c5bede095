#include <tessel/runtime/stream.hpp>

#include "runtime/capture.hpp"
#include "runtime/supervision.hpp"
#include "support/failure.hpp"

namespace tessel {
namespace {

using runtime::Capture;

void queue_step(runtime::Queue& queue, const Capture::Step& step) {
  if (const auto* launch = std::get_if<Capture::Launch>(&step))
    return queue.launch(*launch->program, launch->blocks, launch->slots);
  if (const auto* fill = std::get_if<Capture::Fill>(&step))
    return queue.fill(fill->target, fill->pattern, fill->pattern_bytes, fill->count);
  const auto& copy = std::get<Capture::Copy>(step);
  queue.copy(copy.target, copy.source, copy.bytes);
}

/// A tuner could not turn a recording's addresses aside to its scratch copies.
void refuse_in_candidate(SourceLocation where) {
  if (!runtime::Supervision::is_active()) return;
  fail<ArgumentError>(where, "a tuner's candidate cannot capture or replay; launch its kernels");
}

}  // namespace

class runtime::RecordingState {
 public:
  RecordingState(std::shared_ptr<StreamState> stream, Capture& capture)
      : stream_(std::move(stream)),
        steps_(std::move(capture.steps)),
        kept_(std::move(capture.kept)),
        reports_(capture.reports),
        prepared_(stream_->queue().prepare([this](Queue& queue) { queue_steps(queue); })) {}
  ~RecordingState() { stream_->device().await_work(); }
  RecordingState(const RecordingState&) = delete;
  RecordingState& operator=(const RecordingState&) = delete;

  static void replay(const std::shared_ptr<RecordingState>& state) {
    StreamState& stream = *state->stream_;
    Queue& queue = Capture::queue_for(stream);
    Capture::keep(stream.device(), state);
    const std::unique_lock lock = stream.expect_reports_if(state->reports_);
    &queue == &stream.queue() ? state->prepared_() : state->queue_steps(queue);
  }

 private:
  void queue_steps(Queue& queue) const {
    for (const Capture::Step& step : steps_) queue_step(queue, step);
  }

  std::shared_ptr<StreamState> stream_;
  std::vector<Capture::Step> steps_;
  std::unordered_set<std::shared_ptr<const void>> kept_;
  bool reports_;
  std::function<void()> prepared_;
};

Recording Stream::capture(const std::function<void()>& work, SourceLocation where) const {
  refuse_in_candidate(where);
  Capture capture(*state_, where);
  work();
  return Recording(std::make_shared<runtime::RecordingState>(state_, capture));
}

void Recording::replay(SourceLocation where) const {
  refuse_in_candidate(where);
  if (state_ != nullptr) runtime::RecordingState::replay(state_);
}

}  // namespace tessel
