// The accesses that some memory has had, as far as a later one could race with them.
#pragma once

#include <array>
#include <cstdint>

#include <span>
#include <vector>

namespace tessel::ptx::emulator {

struct Record {
  std::uint32_t block = 0;
  std::uint32_t thread : 10 = 0;
  std::uint32_t op : 22 = 0;
  /// On its block's clock. 0 for no access.
  std::uint32_t time : 28 = 0;
  std::uint32_t strength : 2 = 0;
  std::uint32_t is_write : 1 = 0;
  /// Whether another thread has written the same value with no order between them.
  std::uint32_t is_redundant : 1 = 0;

  bool operator==(const Record&) const = default;
};

/// The last write, and two other accesses.
using Cell = std::array<Record, 3>;

/// A page has a cell for each four bytes, until something smaller touches it.
class Shadow {
 public:
  /// The cells of an aligned access.
  std::span<Cell> cells(std::uint64_t offset, unsigned bytes) {
    const std::size_t number = offset / page_bytes;
    if (number >= pages_.size() || pages_[number].grain > bytes) refine(number, bytes);
    Page& page = pages_[number];
    const unsigned shift = page.grain / 2;
    return {page.cells.data() + (offset % page_bytes >> shift), bytes >> shift};
  }

  void clear();

 private:
  static constexpr std::size_t page_bytes = 4096;

  struct Page {
    std::vector<Cell> cells;
    /// The bytes of a cell: 1, 2 or 4, and more than any access until the first.
    unsigned grain = page_bytes;
  };

  void refine(std::size_t number, unsigned bytes);

  std::vector<Page> pages_;
};

}  // namespace tessel::ptx::emulator
