// Keeps the memory of buffers that have gone for later ones, since drivers allocate slowly.
#pragma once

#include <map>
#include <mutex>

#include "runtime/backend.hpp"

namespace tessel::runtime {

/// It knows nothing of queues, which may still be using what it holds.
class Pool {
 public:
  using Pieces = std::multimap<std::size_t, Address>;
  /// A size and an address, or nothing.
  using Piece = Pieces::node_type;

  /// At most an eighth more than `bytes`, so that similar requests share pieces.
  static std::size_t size_class(std::size_t bytes);

  Piece take(std::size_t size);
  void give(Piece piece) noexcept;
  Pieces take_all();
  std::size_t idle_bytes() const;

 private:
  mutable std::mutex mutex_;
  Pieces pieces_;
  std::size_t idle_bytes_ = 0;
};

}  // namespace tessel::runtime
