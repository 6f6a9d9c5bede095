#include "ptx/emulator/memory.hpp"

#include <algorithm>

#include "support/failure.hpp"
#include "support/rounding.hpp"

namespace tessel::ptx::emulator {

std::uint64_t GlobalMemory::attach(Allocation allocation) {
  if (vacant_.empty()) {
    allocations_.emplace_back();
    // Destructors call `detach`, so it must need no memory.
    vacant_.reserve(allocations_.capacity());
    vacant_.push_back(allocations_.size() - 1);
  }
  const std::uint64_t number = vacant_.back();
  vacant_.pop_back();
  allocations_[number] = std::move(allocation);
  return number << window_shift | middle;
}

void GlobalMemory::detach(std::uint64_t address) {
  allocations_.at(address >> window_shift) = {};
  vacant_.push_back(address >> window_shift);
}

Attachment::Attachment(GlobalMemory& memory, std::uint64_t bytes, const std::string& name)
    : memory_(memory),
      owned_(bytes < GlobalMemory::middle ? std::calloc(bytes + 1, 1) : nullptr, std::free) {
  if (owned_ == nullptr)
    fail<OutOfMemory>({}, "there is no room for the {} bytes of {}", grouped(bytes), name);
  address_ = memory.attach({static_cast<std::byte*>(owned_.get()), bytes, true, name});
}

std::uint32_t Layout::next_offset(std::uint32_t alignment) const {
  const std::size_t step = std::max(alignment, page);
  return static_cast<std::uint32_t>(round_up(size() + page, step));
}

std::uint32_t Layout::add(std::string name, std::uint64_t bytes, std::uint32_t alignment) {
  const std::uint32_t offset = next_offset(alignment);
  if (bytes > limit_ || offset + bytes > limit_) {
    fail<ArgumentError>({},
                        "{} has {} bytes at offset {}, which takes its state space past the "
                        "emulator's {}",
                        name, grouped(bytes), grouped(offset), grouped(limit_));
  }
  const auto size = static_cast<std::uint32_t>(bytes);
  pages_.resize(offset / page);
  pages_.resize(divide_up(offset + size, page), {offset, size});
  variables_.push_back({std::move(name), offset, size});
  used_bytes_ += size;
  return offset;
}

const Layout::Variable* Layout::nearest(std::uint32_t offset) const {
  if (variables_.empty()) return nullptr;
  const std::int64_t place = static_cast<std::int32_t>(offset);
  return &*std::ranges::min_element(variables_, {}, [&](const Variable& variable) {
    return std::max(variable.offset - place, place - variable.offset - variable.size);
  });
}

}  // namespace tessel::ptx::emulator
