// Launches that are recorded once, and queued again and again at the cost of one.
#pragma once

#include <memory>

#include <tessel/support/error.hpp>

namespace tessel {
namespace runtime {
class RecordingState;
}

/// What `Stream::capture` has recorded. It keeps the buffers that it uses, and copies share it.
class Recording {
 public:
  explicit Recording(std::shared_ptr<runtime::RecordingState> state) : state_(std::move(state)) {}

  /// Queues it all on the stream that recorded it, and returns without waiting. Its kernels get the
  /// grids and values that they got then, and find in their buffers what those hold now.
  void replay(SourceLocation where = SourceLocation::current()) const;

 private:
  std::shared_ptr<runtime::RecordingState> state_;
};

}  // namespace tessel
