// A Grid, checked against a device's limits.
#pragma once

#include <string_view>

#include <tessel/runtime/grid.hpp>

#include "ir/profile.hpp"

namespace tessel::runtime {

struct Geometry {
  ir::Extents blocks;
  ir::Extents threads;
  /// The extents of Grid::cover; zero for another grid.
  ir::Extents cover;

  bool is_empty() const { return blocks[0] == 0 || blocks[1] == 0 || blocks[2] == 0; }
};

/// Throws an ArgumentError if the device cannot run the grid.
Geometry geometry_of(const Grid& grid, const ir::Profile& profile, std::string_view device);

}  // namespace tessel::runtime
