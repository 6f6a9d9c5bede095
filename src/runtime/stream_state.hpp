// A queue, and the Report in which its kernels leave their failures and what they print.
#pragma once

#include <atomic>
#include <mutex>

#include "runtime/kernel_cache.hpp"

namespace tessel::runtime {

class StreamState {
 public:
  explicit StreamState(DeviceState& device);
  /// The queue has finished.
  ~StreamState();
  StreamState(const StreamState&) = delete;
  StreamState& operator=(const StreamState&) = delete;

  DeviceState& device() const { return device_; }
  Queue& queue() const { return *queue_; }

  void launch(const Variant& variant, const Geometry& geometry, Arguments& arguments);
  /// Work that may write to the Report is queued while this lock is held.
  std::unique_lock<std::mutex> expect_reports_if(bool reports);
  /// Waits, writes what kernels have printed, and gives the message of the first that failed.
  std::optional<std::string> collect();
  /// Whether `collect` might have something to say.
  bool may_have_reports() const { return may_have_reports_; }

 private:
  void write_log(std::uint64_t words_asked);
  std::string describe(const ir::Report& report) const;

  DeviceState& device_;
  std::unique_ptr<Queue> queue_;
  Address report_;
  /// Keeps a launch from coming between the reading of the Report and its clearing.
  std::mutex mutex_;
  std::atomic<bool> may_have_reports_ = false;
  std::uint32_t launch_count_ = 0;
};

}  // namespace tessel::runtime
