// Quantised products with many vectors on Hopper. The weights are the left operand, since that one
// may come from registers: the copy engine brings their blocks as they are, and each warp decodes
// its own rows while its last product is under way. So the sums are the transpose of the output.
#include <cstdlib>

#include "kernels/quantized/vectors.hpp"
#include "kernels/stage_ring.hpp"

namespace tessel::kernels {
namespace {

constexpr unsigned warps = 2 * warps_per_group;
constexpr unsigned warp_rows = 16;
constexpr unsigned tile_rows = warps * warp_rows;
/// The terms of a stage of the weights, which are whole blocks of any format, and of the vectors.
constexpr unsigned step_terms = 256;
constexpr unsigned part_terms = 64;
constexpr unsigned block_stages = 2;
/// The warps that ask for the rows of the weights, one at a time.
constexpr unsigned row_fetchers = 2;
constexpr unsigned fetching_registers = 40;
constexpr unsigned multiplying_registers = 232;

struct GroupShape {
  Quantization quantization;
  unsigned tile_vectors;
  unsigned vector_stages;
  /// Among how many blocks the terms are shared out. With two, each adds its sums to zeros.
  unsigned shares;
  /// The blocks that share their vectors.
  unsigned cluster_blocks;
  /// Whether the copy engine can store the results.
  bool is_output_aligned;
  unsigned x;

  unsigned step_bytes() const {
    return step_terms / block_format(quantization).values * block_format(quantization).bytes;
  }
};

struct Place {
  U32 row;
  U32 vector;
  U32 first_step;
};

template <Element T>
class QuantizedGroups {
 public:
  QuantizedGroups(const Tensor<const T>& in, const Slice<const std::uint8_t>& blocks,
                  const U32& rows, GroupShape shape)
      : in_(in),
        blocks_(blocks),
        shape_(shape),
        rows_(rows),
        steps_(in.shape(1) / (step_terms * shape.shares)),
        cluster_(shape.cluster_blocks),
        vectors_(shape.vector_stages, shape.tile_vectors, part_terms, TileLayout::swizzled),
        room_(block_stages * tile_rows * shape.step_bytes()),
        vector_ring_(shape.vector_stages, warps, cluster_.size()),
        block_ring_(block_stages, warps, 1, row_fetchers * warp_size()) {}

  void run(const Output& out) const {
    const auto fetch = [&](const U32& warp) {
      If (warp < row_fetchers) fetch_blocks(warp * warp_size() + lane_id());
      If (warp == row_fetchers) {
        If (elect_lane()) fetch_vectors();
      }
      leave_together();
    };
    const auto multiply = [&](const U32& warp) {
      std::visit(
          [&]<Element Out>(const Tensor<Out>& results) {
            if constexpr (FloatElement<Out>) compute(results, warp);
          },
          out);
      leave_together();
    };
    warp_roles(
        {{warps_per_group, fetching_registers, fetch}, {warps, multiplying_registers, multiply}});
  }

 private:
  /// Other blocks may still hand stages back to this one.
  void leave_together() const {
    if (cluster_.size() > 1) cluster_.barrier();
  }

  /// Blocks that run together share their weights, which so come from memory once.
  void for_each_tile(const std::function<void(const Place&)>& visit) const {
    const U32 across = steps_over(in_.shape(0), shape_.tile_vectors);
    const unsigned together = cluster_.size();
    const U32 down = steps_over(rows_, together * tile_rows);
    For (number, block_id() / together, across * down * shape_.shares, block_count() / together) {
      const U32 rest = number / across;
      visit({(rest / shape_.shares * together + cluster_.rank()) * tile_rows, number % across * shape_.tile_vectors,
             rest % shape_.shares * steps_});
    }
  }

  Slice<std::uint8_t> stage_of_blocks(const U32& stage) const {
    const unsigned bytes = tile_rows * shape_.step_bytes();
    return room_.subslice(stage * bytes, bytes);
  }

  /// Rows past the last repeat it.
  void fetch_blocks(const U32& thread) const {
    const unsigned threads = row_fetchers * warp_size();
    const unsigned bytes = shape_.step_bytes();
    StageRing ring = block_ring_;
    for_each_tile([&](const Place& tile) {
      For (step, tile.first_step, tile.first_step + steps_) {
        const auto [stage, arrival] = ring.claim(shape_.x & 1 ? 0 : tile_rows / threads * bytes);
        if (!(shape_.x & 1))
        for (unsigned first = 0; first < tile_rows; first += threads) {
          const U32 row = min(tile.row + first + thread, rows_ - 1);
          bulk_load(stage_of_blocks(stage).subslice((first + thread) * bytes, bytes),
                    blocks_.subslice((row * steps_ * shape_.shares + step) * bytes, bytes),
                    arrival);
        }
      }
    });
  }

  void fetch_vectors() const {
    const unsigned height = shape_.tile_vectors / cluster_.size();
    const U32 own = cluster_.rank() * height;
    const unsigned all_blocks = cluster_.size() > 1 ? (1U << cluster_.size()) - 1 : 0;
    StageRing ring = vector_ring_;
    for_each_tile([&](const Place& tile) {
      const U32 first = tile.first_step * step_terms;
      For (term, first, first + steps_ * step_terms, part_terms) {
        const auto [stage, arrival] =
            ring.claim(shape_.tile_vectors * part_terms * unsigned{sizeof(T)});
        TensorMap(in_).load(vectors_[stage].part(own, 0, height, part_terms),
                            {tile.vector + own, term}, arrival, all_blocks);
      }
    });
  }

  void add_up(Matrix<float>& sums, StageRing& block_ring, StageRing& vector_ring,
              const U32& warp) const {
    using Left = Matrix<T, MatrixUse::left>;
    std::array decoded = {Left(warp_rows, part_terms, uninitialized),
                          Left(warp_rows, part_terms, uninitialized)};
    U32 previous = 0;
    For (step, 0U, steps_) {
      const U32 of_blocks = block_ring.take();
      const QuantizedView weights(stage_of_blocks(of_blocks), shape_.quantization, tile_rows,
                                  step_terms);
      for (unsigned term = 0; term < step_terms; term += part_terms) {
        Left& left = decoded.at(term / part_terms % 2);
        weights.decode(left, warp * warp_rows, term / QuantizedRuns::length);
        if (term + part_terms == step_terms) {
          warp_barrier();
          block_ring.hand_back(of_blocks);
        }
        const U32 stage = vector_ring.take();
        const Bool has_begun = (step != 0U) | (term != 0);
        group_multiply(sums, left, vectors_[stage].transposed(), has_begun);
        wait_for_multiplies(1);
        If (has_begun) vector_ring.hand_back(previous);
        previous = stage;
      }
    }
    wait_for_multiplies();
    vector_ring.hand_back(previous);
  }

  template <FloatElement Out>
  void compute(const Tensor<Out>& out, const U32& warp) const {
    StageRing block_ring = block_ring_;
    StageRing vector_ring = vector_ring_;
    const unsigned width = 64 / sizeof(Out);
    std::optional<ResultWriter<Out>> writer;
    if (shape_.is_output_aligned && shape_.shares == 1) writer.emplace(out, warps, width, true);
    Matrix<float> sums(warp_rows, shape_.tile_vectors);
    for_each_tile([&](const Place& tile) {
      add_up(sums, block_ring, vector_ring, warp);
      if (writer) {
        for (unsigned first = 0; first < shape_.tile_vectors; first += width) {
          writer->write(warp, first / width, Matrix<Out>(sums.part(0, first, warp_rows, width)),
                        {tile.vector + first, tile.row + warp * warp_rows});
        }
        return;
      }
      const View<Out> rest =
          view_of(out).transposed().from(tile.row + warp * warp_rows, tile.vector);
      if (shape_.shares == 1) return sums.store(rest);
      if constexpr (std::same_as<Out, float>) {
        Matrix<float>(sums).map([&](const F32& sum, const U32& row, const U32& column) {
          If ((row < rest.rows()) & (column < rest.columns())) atomic_add(rest(row, column), sum);
          return sum;
        });
      }
    });
    if (writer) writer->finish();
  }

  Tensor<const T> in_;
  Slice<const std::uint8_t> blocks_;
  GroupShape shape_;
  U32 rows_;
  /// Of one share.
  U32 steps_;
  Cluster cluster_;
  SharedTiles<T> vectors_;
  Shared<std::uint8_t> room_;
  StageRing vector_ring_;
  StageRing block_ring_;
};

void group_kernel(Output out, Input in, Slice<const std::uint8_t> blocks, GroupShape shape) {
  std::visit(
      [&]<Element T>(const Tensor<const T>& vectors) {
        if constexpr (FloatElement<T> && sizeof(T) == 2)
          QuantizedGroups<T>(vectors, blocks, Dimensions(out).shape[1], shape).run(out);
      },
      in);
}

}  // namespace

bool multiply_vectors_in_groups(const Context& context, const Operand& out, const Operand& in,
                                const QuantizedMatrix& weights) {
  const Features& features = context.features();
  GroupShape shape{weights.quantization(), 256, 0, 1, 1, has_aligned_rows(out, chunk_bytes / out.span.type.bytes), 0};
  const std::string x = std::getenv("X") ? std::getenv("X") : "";
  const auto has = [&](char c) { return x.find(c) != x.npos; };
  if (has('c')) shape.cluster_blocks = 2;
  if (has('w')) shape.x = 1;
  if (has('e')) shape.is_output_aligned = false;
  const bool suits = features.warp_groups && in.rank() == 2 && !in.holds<float>() &&
                     in.shape[0] < (1U << 30) && in.strides[0] != 0 &&
                     has_aligned_rows(in, chunk_bytes / 2) && weights.columns() % step_terms == 0 &&
                     shape.step_bytes() % chunk_bytes == 0 &&
                     weights.blocks().span().byte_offset % chunk_bytes == 0;
  if (!suits) return false;
  const auto tiles = [&] {
    return round_up(divide_up(weights.rows(), tile_rows), shape.cluster_blocks) * divide_up(in.shape[0], shape.tile_vectors) *
           shape.shares;
  };
  const auto is_half_idle = [&] { return 2 * tiles() <= features.processor_count; };
  if (has('s') && is_half_idle() && out.holds<float>() && is_dense(out) &&
      weights.columns() % (2 * step_terms) == 0) {
    shape.shares = 2;
    std::get<TensorView<float>>(out.argument()).buffer().view(0, count_of(out)).fill(0);
  }
  if (has('n')) shape.tile_vectors = 128;
  while (shape.tile_vectors > 32 && (is_half_idle() || 2 * in.shape[0] <= shape.tile_vectors))
    shape.tile_vectors /= 2;
  constexpr std::size_t barrier_bytes = 2048 + 2 * warps * 1024;
  constexpr std::size_t most_stages = 8;
  const std::size_t spare = features.max_shared_bytes - barrier_bytes -
                            std::size_t{block_stages} * tile_rows * shape.step_bytes();
  shape.vector_stages = static_cast<unsigned>(
      std::min(spare / (std::size_t{2} * part_terms * shape.tile_vectors), most_stages));
  const std::size_t share = divide_up(tiles(), features.processor_count);
  context.launch(group_kernel,
                 grid_of(round_up(divide_up(tiles(), share), shape.cluster_blocks), (warps + warps_per_group) * features.warp_size),
                 out.argument(), in.argument(), weights.blocks(), shape);
  return true;
}

}  // namespace tessel::kernels
