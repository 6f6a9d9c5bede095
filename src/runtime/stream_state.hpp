// A queue, and the Report in which its kernels leave their failures and what they print.
#pragma once

#include <atomic>
#include <exception>
#include <mutex>

#include "runtime/kernel_cache.hpp"
#include "runtime/work_memory.hpp"

namespace tessel::runtime {

class StreamState {
 public:
  explicit StreamState(DeviceState& device);
  StreamState(const StreamState&) = delete;
  StreamState& operator=(const StreamState&) = delete;

  DeviceState& device() const { return device_; }
  Queue& queue() const { return *queue_; }

  void launch(const Variant& variant, const Geometry& geometry, Arguments& arguments);
  /// Work that may write to the Report is queued while this lock is held.
  std::unique_lock<std::mutex> expect_reports_if(bool reports);
  /// Waits, writes what kernels have printed, and keeps the error of the first that failed. If it
  /// throws, a later call finds all that it has not.
  void collect();
  /// What `collect` has kept since the last call; null if nothing.
  std::exception_ptr take_failure();
  /// Whether these two might have something to say.
  bool may_have_reports() const { return may_have_reports_ || has_failure_; }

 private:
  /// For these three, the mutex is held.
  void read_report();
  std::string read_log(std::uint64_t words_asked);
  void keep(const std::exception_ptr& failure);
  std::string describe(const ir::Report& report) const;

  DeviceState& device_;
  std::unique_ptr<Queue> queue_;
  WorkMemory report_;
  /// Keeps a launch from coming between the reading of the Report and its clearing.
  std::mutex mutex_;
  std::atomic<bool> may_have_reports_ = false;
  std::exception_ptr failure_;
  std::atomic<bool> has_failure_ = false;
  std::uint32_t launch_count_ = 0;
};

}  // namespace tessel::runtime
