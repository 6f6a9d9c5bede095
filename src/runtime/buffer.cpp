#include <tessel/runtime/buffer.hpp>

#include <bit>
#include <cstring>

#include <tessel/runtime/device.hpp>

#include "runtime/borrowing.hpp"
#include "runtime/overlaps.hpp"
#include "runtime/supervision.hpp"
#include "support/failure.hpp"

namespace tessel::detail {
namespace {

using runtime::Queue;
using runtime::Supervision;

/// A buffer that has been moved from has no elements.
std::size_t size_of(const Span& span) { return span.allocation != nullptr ? span.count : 0; }
std::size_t bytes_of(const Span& span) { return size_of(span) * span.type.bytes; }

runtime::Address address_to_read(const Span& span) {
  return Supervision::place_of(span, bytes_of(span), false).address();
}

runtime::Place place_to_write(const Span& span, SourceLocation where = {}) {
  const runtime::Place place = Supervision::place_of(span, bytes_of(span), true, where);
  Supervision::note_write(place.address(), bytes_of(span));
  return place;
}

void require_size(const Span& span, std::size_t other, const char* what, SourceLocation where) {
  if (other == size_of(span)) return;
  fail<ArgumentError>(where, "{} has {} elements, but the buffer has {}; use view() for a part",
                      what, grouped(other), grouped(size_of(span)));
}

MemoryKind memory_of(const Span& span) {
  return span.allocation->device().backend().address_space().kind;
}

/// Between devices that cannot reach each other's addresses. The source's has been waited for.
void copy_through_host(const Span& target, const Span& source, SourceLocation where) {
  const std::size_t bytes = bytes_of(target);
  const runtime::Address to = place_to_write(target, where).address();
  const runtime::Address from = address_to_read(source);
  Queue& reader = source.allocation->device().main_stream()->queue();
  target.allocation->device().in_order([&](Queue& writer) {
    if (memory_of(source) == MemoryKind::host)
      return writer.upload(to, std::bit_cast<const void*>(from), bytes);
    if (memory_of(target) == MemoryKind::host) {
      writer.finish();
      return reader.download(std::bit_cast<void*>(to), from, bytes);
    }
    std::vector<std::byte> staged(std::min(bytes, std::size_t{16} << 20));
    for (std::size_t done = 0; done < bytes; done += staged.size()) {
      const std::size_t part = std::min(staged.size(), bytes - done);
      reader.download(staged.data(), from + done, part);
      writer.upload(to + done, staged.data(), part);
    }
  });
}

/// The target's device can reach the source.
void copy_directly(const Span& target, const Span& source, SourceLocation where) {
  const std::size_t bytes = bytes_of(target);
  runtime::DeviceState& device = target.allocation->device();
  const runtime::Address to = place_to_write(target, where).address();
  const runtime::Address from = address_to_read(source);
  if (to == from) return;
  if (runtime::overlap(to, bytes, from, bytes)) {
    const Span between{
        std::make_shared<runtime::Allocation>(device.shared_from_this(), bytes, where), 0,
        target.count, target.type};
    copy_directly(between, source, where);
    return copy_directly(target, between, where);
  }
  device.in_order([&](Queue& queue) { queue.copy(to, from, bytes); });
}

/// Borrowed or mapped memory may be the very memory that it is read into, or written from.
bool meets(const Span& span, const void* host) {
  if (span.allocation->host() == nullptr) return false;
  const auto own = std::bit_cast<std::uintptr_t>(span.allocation->host()) + span.byte_offset;
  return runtime::overlap(own, bytes_of(span), std::bit_cast<std::uintptr_t>(host), bytes_of(span));
}

}  // namespace

std::uint64_t Span::address() const {
  return allocation != nullptr ? allocation->address() + byte_offset : 0;
}

void* Span::pointer(SourceLocation where) const {
  if (allocation != nullptr) runtime::require_pointers(allocation->device(), where);
  if (size_of(*this) == 0) return nullptr;
  return std::bit_cast<void*>(allocation->is_read_only() ? address_to_read(*this)
                                                         : place_to_write(*this).address());
}

Span Span::view(Count offset, Count length, SourceLocation where) const {
  const std::size_t size = size_of(*this);
  if (offset.negative || length.negative || offset.magnitude > size ||
      length.magnitude > size - offset.magnitude) {
    fail<ArgumentError>(where, "a view of {}{} elements from {}{} on does not lie within {}",
                        length.negative ? "-" : "", grouped(length.magnitude),
                        offset.negative ? "-" : "", grouped(offset.magnitude), grouped(size));
  }
  return {allocation, byte_offset + offset.magnitude * type.bytes, length.magnitude, type};
}

Span Span::retype(ElementType other, SourceLocation where) const {
  const unsigned size = other.bytes;
  if (bytes_of(*this) % size != 0) {
    fail<ArgumentError>(where, "{} bytes are no whole number of {}; take a view first",
                        grouped(bytes_of(*this)), lang::name_of(other));
  }
  if (byte_offset % other.alignment != 0) {
    fail<ArgumentError>(where,
                        "a view from byte {} on is not aligned for {}; in a kernel, "
                        "Slice::as takes any offset",
                        grouped(byte_offset), lang::name_of(other));
  }
  return {allocation, byte_offset, bytes_of(*this) / size, other};
}

void Span::read(void* host, std::size_t host_count, SourceLocation where) const {
  require_size(*this, host_count, "the range", where);
  if (allocation == nullptr) return;
  runtime::DeviceState& device = allocation->device();
  device.sync();
  if (count == 0) return;
  std::vector<std::byte> staged(meets(*this, host) ? bytes_of(*this) : 0);
  device.main_stream()->queue().download(staged.empty() ? host : staged.data(),
                                         address_to_read(*this), bytes_of(*this));
  std::ranges::copy(staged, static_cast<std::byte*>(host));
}

void Span::write(const void* host, std::size_t host_count, SourceLocation where) const {
  require_size(*this, host_count, "the range", where);
  if (host_count == 0) return;
  const runtime::Address first = place_to_write(*this, where).address();
  allocation->device().in_order([&](Queue& queue) {
    if (!meets(*this, host)) return queue.upload(first, host, bytes_of(*this));
    queue.finish();
    const auto* bytes = static_cast<const std::byte*>(host);
    queue.upload(first, std::vector(bytes, bytes + bytes_of(*this)).data(), bytes_of(*this));
  });
}

void* Span::map(SourceLocation where) const {
  if (allocation != nullptr) allocation->device().sync();
  if (size_of(*this) == 0) return nullptr;
  if (allocation->host() == nullptr) {
    fail<ArgumentError>(where, "this buffer is not mapped; make it with alloc_mapped, or read it");
  }
  const runtime::Place place = place_to_write(*this, where);
  return place.allocation->host() + place.byte_offset;
}

void Span::fill(const void* element) const {
  if (size_of(*this) == 0) return;
  const runtime::Address first = place_to_write(*this).address();
  allocation->device().in_order([&](Queue& queue) {
    if (element == nullptr) return queue.fill(first, 0, 1, bytes_of(*this));
    // A number is one word, and a struct of zeros is the same word over and over.
    std::uint64_t word = 0;
    const unsigned width = std::min<unsigned>(type.alignment, sizeof word);
    if (std::memcmp(element, static_cast<const char*>(element) + width, type.bytes - width) == 0) {
      std::memcpy(&word, element, width);
      return queue.fill(first, word, width, bytes_of(*this) / width);
    }
    queue.upload(first, element, type.bytes);
    runtime::repeat_first(queue, first, type.bytes, count);
  });
}

void Span::copy_from(const Span& source, SourceLocation where) const {
  require_size(*this, size_of(source), "the source", where);
  if (size_of(*this) == 0) return;
  runtime::DeviceState& device = allocation->device();
  runtime::DeviceState& other = source.allocation->device();
  if (&other == &device) return copy_directly(*this, source, where);
  runtime::Capture::forbid(device, "copy from another device");
  other.sync();
  if (memory_of(*this) == MemoryKind::opaque || memory_of(*this) != memory_of(source))
    return copy_through_host(*this, source, where);
  copy_directly(*this, source, where);
  // The other device knows nothing of this copy, and is free to change its source from here on.
  device.main_stream()->queue().finish();
}

}  // namespace tessel::detail
