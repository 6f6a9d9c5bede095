// A graphics API runs nothing until it is submitted, and a program need not wait to have that done.
#pragma once

#include <chrono>
#include <concepts>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>

#include <tessel/support/error.hpp>

namespace tessel::runtime {

/// Commands in batches, which are numbered from 1. Only `wait` is called without their mutex.
template <class T>
concept Batched = requires(T batches, std::uint64_t serial) {
  { batches.is_open() } -> std::same_as<bool>;
  { batches.submitted() } -> std::same_as<std::uint64_t>;
  batches.submit();
  batches.wait(serial);
};

/// Submits each batch soon after it is opened, until it is told to stop or the device is lost.
template <Batched Batches>
void submit_in_time(Batches& batches, std::mutex& mutex, std::condition_variable_any& opened,
                    const std::stop_token& stop) {
  // How long a batch stays open for more commands, at least.
  constexpr std::chrono::microseconds patience(200);
  std::unique_lock lock(mutex);
  while (opened.wait(lock, stop, [&] { return batches.is_open(); }) && !stop.stop_requested()) {
    const std::uint64_t seen = batches.submitted();
    lock.unlock();
    try {
      std::this_thread::sleep_for(patience);
      // While the device has a batch besides the one that it runs, the open one may grow.
      if (seen > 1) batches.wait(seen - 1);
      lock.lock();
      if (batches.submitted() == seen) batches.submit();
    } catch (const DeviceLost&) {
      // The device keeps the failure for the next call.
      return;
    } catch (const std::exception&) {
      // Whoever needs the batch tries again.
      if (!lock) lock.lock();
    }
  }
}

}  // namespace tessel::runtime
