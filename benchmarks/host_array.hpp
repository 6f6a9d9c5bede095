// Host memory of the best kind, so that no peer loses on alignment or on page size.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>
#include <span>

namespace bench {

/// Zeroed floats that start on a cache line, in huge pages where the system grants them.
class HostArray {
 public:
  /// Arrays with different `stagger` start in different cache sets, so that equal indices in them
  /// do not compete.
  explicit HostArray(std::size_t size, std::size_t stagger = 0) {
    constexpr std::size_t huge_page = std::size_t{2} << 20;
    constexpr std::size_t stagger_floats = 17 * 16;
    const std::size_t offset = stagger * stagger_floats;
    const std::size_t bytes = ((offset + size) * sizeof(float) / huge_page + 1) * huge_page;
    memory_.reset(static_cast<float*>(std::aligned_alloc(huge_page, bytes)));
    if (!memory_) throw std::bad_alloc();
    madvise(memory_.get(), bytes, MADV_HUGEPAGE);
    values_ = {memory_.get() + offset, size};
    std::uninitialized_value_construct(values_.begin(), values_.end());
  }

  std::span<float> values() const { return values_; }
  float* data() const { return values_.data(); }
  std::size_t bytes() const { return values_.size_bytes(); }

 private:
  struct Free {
    void operator()(float* memory) const { std::free(memory); }
  };
  std::unique_ptr<float, Free> memory_;
  std::span<float> values_;
};

}  // namespace bench
