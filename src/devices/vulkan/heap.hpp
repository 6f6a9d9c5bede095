// Device memory, in large blocks that small buffers share.
#pragma once

#include <map>
#include <mutex>

#include "devices/vulkan/adapter.hpp"
#include "runtime/backend.hpp"

namespace tessel::vulkan {

using runtime::Address;

struct Range {
  Address first;
  std::uint64_t bytes;
};

/// Where an address lies, as transfer commands take it.
struct Location {
  VkBuffer buffer;
  VkDeviceSize offset;
};

/// Any thread may use it.
class Heap {
 public:
  Heap(const Adapter& adapter, VkDevice device);

  /// Nothing if there is no room.
  std::optional<runtime::Mapping> allocate(std::size_t bytes, bool is_mapped);
  void release(Address address) noexcept;
  /// The buffer of `ir::Scratch`, which is made on first use. One thread calls it at a time.
  Address scratch();
  Location locate(Address address) const;
  /// The allocation that holds an address; an empty range if none does.
  Range allocation_at(Address address) const;

 private:
  /// The sizes of free ranges, by their addresses. No two touch.
  using Gaps = std::map<Address, std::uint64_t>;
  /// One allocation of the driver's, under one VkBuffer.
  struct Block {
    explicit Block(VkDevice device)
        : memory(device, vk().FreeMemory), buffer(device, vk().DestroyBuffer) {}

    Owned<VkDeviceMemory> memory;
    Owned<VkBuffer> buffer;
    Address address = 0;
    std::byte* host = nullptr;
    Gaps gaps;
  };
  struct Piece {
    std::uint64_t bytes() const { return gap.mapped(); }

    /// What it leaves when it is released.
    Gaps::node_type gap;
    std::shared_ptr<Block> block;
  };

  /// Null if there is no room.
  std::shared_ptr<Block> new_block(std::uint64_t bytes, bool is_mapped);
  std::optional<runtime::Mapping> take_from(const std::shared_ptr<Block>& block,
                                            std::uint64_t bytes);
  const std::pair<const Address, Piece>* piece_at(Address address) const;

  const Adapter& adapter_;
  VkDevice device_;
  mutable std::mutex mutex_;
  /// What is left of the device's memory. Some drivers would give more than they have.
  std::uint64_t room_;
  /// A block lives as long as a piece of it does.
  std::map<Address, Piece> pieces_;
  std::vector<std::weak_ptr<Block>> blocks_;
  Address scratch_ = 0;
};

}  // namespace tessel::vulkan
