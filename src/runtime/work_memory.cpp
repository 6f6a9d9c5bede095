#include "runtime/work_memory.hpp"

#include "support/failure.hpp"

namespace tessel::runtime {

void settle(Queue& queue) noexcept {
  // The submission and the wait may each be refused.
  for (unsigned tries = 0; tries < 2 * most_refusals; ++tries) {
    try {
      return queue.finish();
    } catch (const DeviceLost&) {
      return;
    } catch (const std::exception&) {
      continue;
    }
  }
}

WorkMemory::WorkMemory(Backend& backend, Queue& queue, std::size_t bytes, const char* user)
    : backend_(backend),
      queue_(queue),
      bytes_(bytes),
      address_(backend.allocate(bytes).value_or(0)) {
  if (address_ != 0) return;
  fail<OutOfMemory>({}, "{} has no room for the {} bytes that {} needs", backend.description(),
                    grouped(bytes), user);
}

WorkMemory::~WorkMemory() {
  settle(queue_);
  backend_.release(address_, bytes_);
}

}  // namespace tessel::runtime
