#include <tessel/runtime/device.hpp>

#include "runtime/device_state.hpp"
#include "support/failure.hpp"

namespace tessel {

Device::Device(std::shared_ptr<runtime::DeviceState> state)
    : state_(std::move(state)), main_(state_->main_stream()) {}

const std::string& Device::name() const { return state_->name(); }
const std::string& Device::description() const { return state_->description(); }
const Features& Device::features() const { return state_->profile().features; }

void Device::sync() const { state_->sync(); }
Stream Device::stream() const { return Stream(state_->new_stream()); }
void Device::release_unused_memory() const { state_->release_unused_memory(); }

detail::Span Device::allocate(detail::Kind kind, detail::Count count, SourceLocation where) const {
  if (count.negative) {
    fail<ArgumentError>(where, "a buffer cannot have -{} elements", grouped(count.magnitude));
  }
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count.magnitude, detail::byte_size(kind), &bytes)) {
    fail<OutOfMemory>(where, "{} has no room for {} elements of {}; its memory is {} bytes in all",
                      name(), grouped(count.magnitude), lang::name_of(kind),
                      grouped(features().memory_bytes));
  }
  return {std::make_shared<runtime::Allocation>(state_, bytes, where), 0, count.magnitude, kind};
}

Event Device::record_all() const {
  std::shared_ptr<runtime::EventState> event;
  state_->in_order([&](runtime::Queue& queue) {
    event = std::make_shared<runtime::EventState>(*state_, queue);
  });
  return Event(std::move(event));
}

}  // namespace tessel
