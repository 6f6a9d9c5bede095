#include "runtime/device_state.hpp"

#include <algorithm>
#include <cstdlib>

#include "runtime/capture.hpp"
#include "support/failure.hpp"

namespace tessel::runtime {
namespace {

std::unique_ptr<Backend> started(std::unique_ptr<Backend> backend) {
  backend->start();
  return backend;
}

/// A software driver compiles on threads of its own, and crashes if the process takes that compiler
/// apart meanwhile. So exit waits for these devices first.
struct SoftwareDevices {
  std::mutex mutex;
  std::vector<DeviceState*> open;
};

SoftwareDevices& software_devices() {
  // Never destroyed: a device may be a static object.
  static auto* const devices = new SoftwareDevices;
  return *devices;
}

void await_software_devices() {
  const std::scoped_lock lock(software_devices().mutex);
  for (DeviceState* device : software_devices().open) device->await_work();
}

}  // namespace

DeviceState::DeviceState(std::string name, std::unique_ptr<Backend> backend)
    : name_(std::move(name)),
      backend_(started(std::move(backend))),
      description_(backend_->description()),
      profile_(backend_->profile()),
      kernels_(*backend_),
      main_(*this) {
  if (!backend_->is_software()) return;
  const std::scoped_lock lock(software_devices().mutex);
  software_devices().open.push_back(this);
  // Handlers run from the last to the first, and the driver has registered its own by now.
  std::atexit(await_software_devices);
}

DeviceState::~DeviceState() {
  if (backend_->is_software()) {
    const std::scoped_lock lock(software_devices().mutex);
    std::erase(software_devices().open, this);
  }
  try {
    release_unused_memory();
  } catch (const Error&) {
    // A device that is lost has taken its work and its memory with it.
    return;
  }
}

std::vector<StreamState*> DeviceState::other_streams() {
  std::vector<StreamState*> streams;
  if (!has_others_) return streams;
  const std::scoped_lock lock(streams_mutex_);
  for (OtherStream& other : others_) streams.push_back(&other.state);
  return streams;
}

std::shared_ptr<StreamState> DeviceState::new_stream() {
  const std::scoped_lock lock(streams_mutex_);
  auto other = std::ranges::find_if(others_, [](const OtherStream& candidate) {
    return !candidate.has_handle && !candidate.state.may_have_reports();
  });
  if (other == others_.end()) other = others_.emplace(other, *this);
  has_others_ = true;
  // A buffer operation may be waiting on the main stream.
  other->state.queue().wait(*main_.queue().record());
  other->has_handle = true;
  return {&other->state,
          [device = shared_from_this(), other](StreamState*) { other->has_handle = false; }};
}

void DeviceState::in_order(const std::function<void(Queue&)>& work) {
  Capture* capture = Capture::of(*this);
  capture != nullptr ? work(*capture) : between_streams(work);
}

void DeviceState::between_streams(const std::function<void(Queue&)>& work) {
  for (StreamState* other : other_streams()) main_.queue().wait(*other->queue().record());
  work(main_.queue());
  const std::vector<StreamState*> others = other_streams();
  if (others.empty()) return;
  const std::unique_ptr<Marker> done = main_.queue().record();
  for (StreamState* other : others) other->queue().wait(*done);
}

void DeviceState::finish() {
  main_.queue().finish();
  for (StreamState* other : other_streams()) other->queue().finish();
}

void DeviceState::sync() {
  std::optional<std::string> failure = main_.collect();
  for (StreamState* other : other_streams()) {
    std::optional<std::string> later = other->collect();
    if (!failure) failure = std::move(later);
  }
  if (failure) throw KernelError(*failure);
}

std::optional<Address> DeviceState::acquire(std::size_t size) {
  if (const std::optional<Address> used = pool_.take(size)) {
    // Its last owner's launches may still be running, on any stream.
    between_streams([](Queue&) {});
    return used;
  }
  if (pool_.idle_bytes() > profile_.features.memory_bytes / 4) release_unused_memory();
  if (const std::optional<Address> fresh = backend_->allocate(size)) return fresh;
  release_unused_memory();
  return backend_->allocate(size);
}

void DeviceState::release_unused_memory() {
  const Pool::Pieces pieces = pool_.take_all();
  finish();
  for (const auto& [size, address] : pieces) backend_->release(address, size);
}

void DeviceState::await_work() noexcept {
  try {
    finish();
  } catch (const Error&) {
    // A device that is lost has no work left.
    return;
  }
}

Allocation::Allocation(std::shared_ptr<DeviceState> device, std::size_t bytes, SourceLocation where,
                       detail::Placement placement)
    : device_(std::move(device)) {
  const Features& features = device_->profile().features;
  const bool is_mapped = placement == detail::Placement::mapped;
  if (is_mapped && !features.mapped_memory) {
    fail<ArgumentError>(where, "{} has no mapped memory; use alloc, with read and write",
                        device_->name());
  }
  if (bytes == 0) return;
  if (bytes > features.max_buffer_bytes) {
    fail<OutOfMemory>(
        where,
        "a buffer of {} bytes exceeds the {} that {} offers for one, of {} in all; use several",
        grouped(bytes), grouped(features.max_buffer_bytes), device_->name(),
        grouped(features.memory_bytes));
  }
  const std::size_t size = device_->profile().is_checking
                               ? bytes
                               : std::min(Pool::size_class(bytes), features.max_buffer_bytes);
  std::optional<Mapping> memory;
  if (bytes <= features.memory_bytes && is_mapped) {
    memory = device_->backend().allocate_mapped(size);
  } else if (bytes <= features.memory_bytes) {
    if (const std::optional<Address> address = device_->acquire(size)) memory = {*address, nullptr};
  }
  if (!memory) {
    fail<OutOfMemory>(where,
                      "{} has no room for a buffer of {} bytes; its memory is {} bytes in all",
                      device_->name(), grouped(bytes), grouped(features.memory_bytes));
  }
  address_ = memory->address;
  host_ = static_cast<std::byte*>(memory->host);
  size_ = size;
}

Allocation::~Allocation() {
  if (size_ == 0) return;
  if (host_ == nullptr) {
    device_->give_back(address_, size_);
    return;
  }
  // Mapped memory is not pooled.
  device_->await_work();
  device_->backend().release(address_, size_);
}

}  // namespace tessel::runtime
