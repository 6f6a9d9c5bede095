// Stages of shared memory that the copy engine fills, and that warps use and hand back in turn.
#pragma once

#include <numeric>

#include <tessel/tiles.hpp>

namespace tessel::kernels {

/// Each role has a copy of its own, which keeps its place in the ring.
class StageRing {
 public:
  /// The copies of a stage may go to all blocks of the cluster, so all their warps hand it back.
  StageRing(unsigned stages, unsigned using_warps, unsigned cluster_blocks = 1)
      : stages_(stages),
        cluster_blocks_(cluster_blocks),
        filled_(stages, 1),
        freed_(stages, using_warps * cluster_blocks) {}

  /// For the thread that fills: waits until the next stage is free, and gives it with the barrier
  /// at which its bytes must arrive.
  std::pair<U32, TransactionBarrier> claim(unsigned bytes) {
    freed_[stage()].wait(lap_ ^ 1U);
    filled_[stage()].arrive_expecting(bytes);
    const U32 claimed = advance();
    return {claimed, filled_[claimed]};
  }

  /// For a warp that uses: waits until the next stage is full, and gives it.
  U32 take() {
    filled_[stage()].wait(lap_);
    return advance();
  }

  void hand_back(const U32& taken) const {
    const TransactionBarrier barrier = freed_[min(taken, stages_ - 1)];
    If (lane_id() < cluster_blocks_)
      cluster_blocks_ == 1 ? barrier.arrive() : barrier.arrive_in(lane_id());
  }

 private:
  U32 stage() const { return min(next_, stages_ - 1); }

  U32 advance() {
    const U32 present = stage();
    const Bool wraps = present == stages_ - 1;
    next_ = select(wraps, 0U, present + 1);
    lap_ ^= wraps;
    return present;
  }

  unsigned stages_;
  unsigned cluster_blocks_;
  TransactionBarriers filled_;
  TransactionBarriers freed_;
  U32 next_ = 0;
  U32 lap_ = 0;
};

/// Takes a warp's results to a tensor in pieces of 16 rows, through two tiles of its own. The
/// tensor must have `has_whole_rows`.
template <Element T>
class ResultWriter {
 public:
  static constexpr unsigned rows = 16;

  /// The columns of a piece.
  static unsigned width_for(unsigned columns) {
    return std::gcd(columns, 128 / unsigned{sizeof(T)});
  }

  /// If it `transposes`, a piece's rows are the tensor's columns.
  ResultWriter(const Tensor<T>& out, unsigned warps, unsigned columns, bool transposes = false)
      : map_(out),
        transposes_(transposes),
        tiles_(2 * warps, transposes ? width_for(columns) : rows,
               transposes ? rows : width_for(columns), TileLayout::swizzled) {}

  /// `number` counts the pieces from 0 in each round, and `at` is the place in the tensor.
  void write(const U32& warp, unsigned number, const Matrix<T>& piece,
             const std::vector<U32>& at) const {
    const View<T> tile = tiles_[2 * warp + number % 2];
    If (elect_lane()) wait_for_bulk_stores(number == 0 ? 0 : 1);
    warp_barrier();
    piece.store(transposes_ ? tile.transposed() : tile);
    bulk_fence();
    warp_barrier();
    If (elect_lane()) {
      map_.store(tile, at);
      commit_bulk_stores();
    }
  }

  /// Each warp calls it before it ends.
  void finish() const {
    If (elect_lane()) wait_for_bulk_stores();
  }

 private:
  TensorMap<T> map_;
  bool transposes_;
  SharedTiles<T> tiles_;
};

}  // namespace tessel::kernels
