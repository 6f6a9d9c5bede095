#include "runtime/supervision.hpp"

#include <algorithm>
#include <utility>

#include "runtime/overlaps.hpp"
#include "support/failure.hpp"

namespace tessel::runtime {

Supervision::Supervision(std::span<const detail::AnyBuffer> outputs,
                         std::span<const Substitute> substitutes)
    : outer_(std::exchange(innermost, this)), outputs_(outputs), substitutes_(substitutes) {}

void Supervision::refuse_write(SourceLocation where) {
  fail<ArgumentError>(where,
                      "this buffer was borrowed as read-only, and here it may be written; take it "
                      "as a Slice or Tensor of const elements, or copy it");
}

Place Supervision::substituted(Place given, std::size_t bytes, bool writes) const {
  for (const auto& [original, copy] : substitutes_) {
    const Address first = original.address();
    if (&original.allocation->device() != &given.allocation->device() ||
        !overlap(given.address(), bytes, first, original.count)) {
      continue;
    }
    if (given.address() >= first && given.address() + bytes <= first + original.count) {
      return {copy.allocation.get(), copy.byte_offset + (given.address() - first)};
    }
    if (writes) {
      fail<ArgumentError>({},
                          "a candidate may write to {} bytes of a buffer, of which the tuning "
                          "problem's outputs hold only a part; list the whole among them",
                          grouped(bytes));
    }
  }
  return outer_ == nullptr ? given : outer_->substituted(given, bytes, writes);
}

void Supervision::note_write(Address first, std::size_t bytes) {
  for (Supervision* next = innermost; next != nullptr; next = next->outer_) {
    for (const auto& [span] : next->outputs_) {
      if (span.allocation == nullptr) continue;
      const std::size_t size = span.count * span.type.bytes;
      const Place place = next->substituted({span.allocation.get(), span.byte_offset}, size, false);
      next->has_written_output_ |= overlap(first, bytes, place.address(), size);
    }
  }
}

void Supervision::note_supervised_launch(StreamState& stream, std::span<const BufferUse> buffers) {
  for (const BufferUse& use : buffers) {
    if (use.writable) note_write(use.address, use.bytes);
  }
  for (Supervision* next = innermost; next != nullptr; next = next->outer_) {
    if (!next->substitutes_.empty() && std::ranges::count(next->streams_, &stream) == 0) {
      next->streams_.push_back(&stream);
    }
  }
}

}  // namespace tessel::runtime
