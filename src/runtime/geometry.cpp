#include "runtime/geometry.hpp"

#include <algorithm>
#include <bit>

#include "support/failure.hpp"

namespace tessel::runtime {
namespace {

using Sizes = std::array<std::uint64_t, 3>;

constexpr std::string_view axis_names = "xyz";
constexpr std::uint64_t max_id = 0xffffffff;

Sizes sizes_of(const Extent& extent, SourceLocation where) {
  Sizes sizes = {};
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    sizes[axis] = extent.axes[axis].magnitude;
    if (extent.axes[axis].negative) {
      fail<ArgumentError>(where, "a grid cannot have the extent -{} along {}", grouped(sizes[axis]),
                          axis_names[axis]);
    }
  }
  return sizes;
}

/// Few shapes, since each compiles the kernel again.
Sizes covering_block(const Sizes& extents, const ir::Profile& profile) {
  const std::uint64_t threads = profile.cover_threads;
  if (extents[1] <= 1 && extents[2] <= 1) return {threads, 1, 1};
  const std::uint64_t width =
      std::bit_ceil(std::min<std::uint64_t>(extents[0], profile.cover_width));
  if (extents[1] > 1) return {width, threads / width, 1};
  return {width, 1, std::min<std::uint64_t>(threads / width, profile.features.max_block_extent[2])};
}

void check_block(const Sizes& threads, const Features& features, std::string_view device,
                 SourceLocation where) {
  for (std::size_t axis = 0; axis < threads.size(); ++axis) {
    if (threads[axis] == 0) {
      fail<ArgumentError>(where, "a block needs at least one thread along {}", axis_names[axis]);
    }
    if (threads[axis] > features.max_block_extent[axis]) {
      fail<ArgumentError>(where,
                          "a block of {} threads along {} exceeds the {} that {} offers; "
                          "use more blocks",
                          grouped(threads[axis]), axis_names[axis],
                          grouped(features.max_block_extent[axis]), device);
    }
  }
  const std::uint64_t total = threads[0] * threads[1] * threads[2];
  if (total > features.max_block_threads) {
    fail<ArgumentError>(where,
                        "a block of {} threads exceeds the {} that {} offers; use more blocks",
                        grouped(total), grouped(features.max_block_threads), device);
  }
}

}  // namespace

Geometry geometry_of(const Grid& grid, const ir::Profile& profile, std::string_view device) {
  const SourceLocation where = grid.detail.where;
  const Sizes given = sizes_of(grid.blocks, where);
  const Sizes threads =
      grid.detail.covering ? covering_block(given, profile) : sizes_of(grid.threads, where);
  check_block(threads, profile.features, device, where);

  Geometry geometry{};
  for (std::size_t axis = 0; axis < given.size(); ++axis) {
    std::uint64_t blocks = given[axis];
    if (grid.detail.covering) {
      if (given[axis] > max_id) {
        fail<ArgumentError>(where,
                            "{} threads along {} exceed the {} that a U32 can number; give "
                            "each thread several elements",
                            grouped(given[axis]), axis_names[axis], grouped(max_id));
      }
      geometry.cover[axis] = static_cast<std::uint32_t>(given[axis]);
      blocks = (given[axis] + threads[axis] - 1) >> std::countr_zero(threads[axis]);
    }
    if (blocks > profile.features.max_grid_extent[axis]) {
      fail<ArgumentError>(where,
                          "{} blocks along {} exceed the {} that {} offers; use another axis",
                          grouped(blocks), axis_names[axis],
                          grouped(profile.features.max_grid_extent[axis]), device);
    }
    if (blocks * threads[axis] > max_id + 1) {
      fail<ArgumentError>(where,
                          "{} threads along {} have ids beyond {}, the most that a U32 "
                          "holds; give each thread several elements",
                          grouped(blocks * threads[axis]), axis_names[axis], grouped(max_id));
    }
    geometry.blocks[axis] = static_cast<std::uint32_t>(blocks);
    geometry.threads[axis] = static_cast<std::uint32_t>(threads[axis]);
  }
  const auto [x, y, z] = geometry.blocks;
  if (std::int64_t total = 0; __builtin_mul_overflow(std::uint64_t{x} * y, z, &total)) {
    fail<ArgumentError>(where, "a grid of {} by {} by {} blocks has more than 2^63 of them",
                        grouped(x), grouped(y), grouped(z));
  }
  return geometry;
}

}  // namespace tessel::runtime
