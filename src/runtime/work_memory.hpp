// Device memory that the runtime uses for itself, and waiting for a queue where nothing may throw.
#pragma once

#include "runtime/backend.hpp"

namespace tessel::runtime {

/// Returns once the queue's work is done, or will never be.
void settle(Queue& queue) noexcept;

/// It is released after the work of one queue, which outlives it.
class WorkMemory {
 public:
  /// Throws OutOfMemory. `user` completes "the bytes that ... needs".
  WorkMemory(Backend& backend, Queue& queue, std::size_t bytes, const char* user);
  ~WorkMemory();
  WorkMemory(const WorkMemory&) = delete;
  WorkMemory& operator=(const WorkMemory&) = delete;

  Address address() const { return address_; }

 private:
  Backend& backend_;
  Queue& queue_;
  std::size_t bytes_;
  Address address_;
};

}  // namespace tessel::runtime
