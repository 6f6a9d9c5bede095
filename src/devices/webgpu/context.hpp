// An open device, and what has gone wrong on it.
#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>

#include "devices/webgpu/aborts.hpp"
#include "devices/webgpu/api.hpp"

namespace tessel::webgpu {

/// WebGPU reports errors on the side, and then skips the work. So the first one that nothing
/// expects is kept, and thrown by every later `check`: no one reads what should have been written.
class Context {
 public:
  /// It has all that the adapter's limits allow.
  explicit Context(WGPUAdapter adapter);
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  WGPUDevice device() const { return device_.get(); }
  WGPUQueue queue() const { return queue_.get(); }
  const WGPULimits& limits() const { return limits_; }
  bool has_timestamps() const { return has_timestamps_; }

  bool has_failed() const { return has_failed_; }
  void check() const;
  /// Keeps a failure that WebGPU has reported in some other way.
  void record_failure(std::string_view cause);

  /// Does a call in which wgpu may abort, unless the device is lost. After an abort it is.
  void guard(const char* what, detail::Callback<> call);
  /// Runs the callbacks that are due, unless the device is lost. If it `waits`, that is for all
  /// submissions, or for those `through` one.
  void poll(bool waits, const WGPUSubmissionIndex* through = nullptr);

  /// Makes something, and gives the reason if that was refused. The device can still be used then.
  std::optional<std::string> attempt(std::string_view what, const std::function<void()>& make);
  /// Null if there is no room.
  Owned<WGPUBuffer> new_buffer(std::size_t bytes, WGPUBufferUsage usage);
  /// For the device's own needs. Throws OutOfMemory.
  Owned<WGPUBuffer> new_work_buffer(std::size_t bytes, WGPUBufferUsage usage);

  /// Held for all that makes or records anything, since all threads share the scopes of errors.
  std::mutex mutex;

 private:
  void keep(const std::exception_ptr& failure);
  void record_loss(std::string_view cause);

  WGPULimits limits_{};
  bool has_timestamps_;
  mutable std::mutex failure_mutex_;
  std::exception_ptr failure_;
  std::atomic<bool> has_failed_ = false;
  std::atomic<bool> is_lost_ = false;
  Owned<WGPUDevice> device_;
  Owned<WGPUQueue> queue_;
};

}  // namespace tessel::webgpu
