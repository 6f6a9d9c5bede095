// The CPU device's memory. All but small buffers lie in huge pages, which spare the TLB and fill
// the caches evenly. Any thread may use it.
#pragma once

#include <cstddef>
#include <map>
#include <mutex>

namespace tessel::cpu {

class Heap {
 public:
  /// Aligned to 256 bytes. Null if there is no room.
  std::byte* allocate(std::size_t bytes);
  void release(std::byte* memory, std::size_t bytes) noexcept;

 private:
  std::mutex mutex_;
  std::size_t count_ = 0;
  /// By its start, how many buffers lie in each run of huge pages.
  std::map<std::byte*, std::size_t> users_;
  /// What is left of the latest run.
  std::byte* spare_ = nullptr;
  std::size_t spare_bytes_ = 0;
};

}  // namespace tessel::cpu
