// Attention on a CPU, with a thread for each query. The block shares a tile of keys
// and one of values, and each element that a thread reads of them is the same in all its lanes.
#include <bit>

#include "kernels/attention/kernel.hpp"

namespace tessel::kernels {
namespace {

/// The elements of a result that grow side by side.
constexpr unsigned together = 4;

class ThreadAttention {
 public:
  ThreadAttention(const Attention& attention, unsigned tile_keys, const U32& span)
      : attention_(attention),
        tile_keys_(tile_keys),
        width_(static_cast<unsigned>(round_up(attention.size, together))),
        rows_(attention, block_size(), span),
        end_(min(attention.seen_by(rows_.query_at(thread_id())[2], rows_.keys_in_use),
                 rows_.end_key)),
        keys_(tile_keys * width_),
        values_(tile_keys * width_),
        query_(width_),
        sums_(width_) {}

  void run() {
    const Line query(attention_.queries, rows_.query_at(thread_id()), {1, false});
    For (i, 0U, attention_.size) query_[i] = query.load<float>(i)[0] * attention_.scale;
    For (first, rows_.first_key, rows_.end_key, tile_keys_) {
      barrier();
      fetch(keys_, attention_.keys, first);
      fetch(values_, attention_.values, first);
      barrier();
      add_tile(first);
    }
    If (!rows_.has(thread_id())) Exit();
    const std::array<U32, 3> at = rows_.result_at(thread_id());
    const Line out(attention_.out, at, {1, false});
    const F32 factor = select(total_ == 0, 0, 1 / total_);
    For (i, 0U, attention_.size) out.store(i, Simd<float>(Width{1}, sums_[i] * factor));
    if (const auto& logarithms = attention_.logarithms)
      (*logarithms)(at[0], at[1], at[2]) = select(total_ == 0, no_score, highest_ + log2(total_));
  }

 private:
  /// Keys past the last repeat it.
  void fetch(const Slice<float>& tile, const Input& tensor, const U32& first) const {
    For (key, warp_id(), tile_keys_, warp_count()) {
      const Line row(tensor, rows_.key_at(min(first + key, rows_.end_key - 1)), {1, false});
      For (i, lane_id(), width_, warp_size()) {
        F32 value = 0;
        If (i < attention_.size) value = row.load<float>(i)[0];
        tile[key * width_ + i] = value;
      }
    }
  }

  std::vector<F32> scores() const {
    std::vector<F32> all(tile_keys_);
    For (first, 0U, width_, together) {
      for (unsigned i = 0; i < together; ++i) {
        const F32 own = query_[first + i];
        for (unsigned key = 0; key < tile_keys_; ++key)
          all[key] += own * keys_[key * width_ + first + i];
      }
    }
    return all;
  }

  void add_tile(const U32& first_key) {
    std::vector<F32> weights = scores();
    const F32 before = highest_;
    for (unsigned key = 0; key < tile_keys_; ++key)
      highest_ = max(highest_, select(first_key + key < end_, weights[key], no_score));
    const F32 fading = exp2(before - highest_);
    total_ *= fading;
    for (unsigned key = 0; key < tile_keys_; ++key) {
      weights[key] = select(first_key + key < end_, exp2(weights[key] - highest_), 0);
      total_ += weights[key];
    }
    For (first, 0U, width_, together) {
      for (unsigned i = 0; i < together; ++i) {
        F32 sum = sums_[first + i] * fading;
        for (unsigned key = 0; key < tile_keys_; ++key)
          sum += weights[key] * values_[key * width_ + first + i];
        sums_[first + i] = sum;
      }
    }
  }

  const Attention& attention_;
  unsigned tile_keys_;
  unsigned width_;
  QueryRows rows_;
  /// Past the last key of the span that this thread's query sees.
  U32 end_;
  Shared<float> keys_;
  Shared<float> values_;
  Array<float> query_;
  Array<float> sums_;
  F32 highest_ = no_score;
  F32 total_ = 0;
};

void thread_kernel(AttentionParameter attention, unsigned tile_keys, U32 span) {
  ThreadAttention(attention, tile_keys, span).run();
}

}  // namespace

void attend_in_threads(const Context& context, const AttentionProblem& problem) {
  const Features& features = context.features();
  const unsigned tile_keys = features.simd_registers / 4;
  const unsigned threads = 2 * features.warp_size;
  const auto launch = [&](std::size_t blocks, const AttentionArguments& arguments,
                          std::size_t span) {
    context.launch(thread_kernel, grid_of(blocks, threads).with(Math::fast), arguments, tile_keys,
                   span);
  };
  constexpr unsigned tiles_in_step = 4;
  launch_over_spans(context, problem,
                    {threads, std::size_t{2} * features.processor_count,
                     std::size_t{tiles_in_step} * tile_keys, 1, launch});
}

}  // namespace tessel::kernels
