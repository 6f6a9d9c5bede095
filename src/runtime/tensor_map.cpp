#include "runtime/tensor_map.hpp"

#include "support/failure.hpp"

namespace tessel::runtime {

TensorMapValues values_of(const ir::TensorMap& map, std::span<const std::uint64_t> slots) {
  constexpr unsigned granule = 16;
  TensorMapValues values{map, slots[map.tensor_slot], {}, {map.element_bytes}, {}};
  values.box = {map.columns, map.rows, 1, 1, 1};
  if (values.address % granule != 0) {
    fail<ArgumentError>(map.where,
                        "a tensor map needs a tensor that starts at a multiple of {} bytes, but "
                        "this one starts {} past one; use copy_async",
                        granule, values.address % granule);
  }
  for (unsigned inner = 0; inner < map.rank; ++inner) {
    const unsigned dimension = map.rank - 1 - inner;
    const std::uint64_t extent = slots[map.tensor_slot + 1 + 2 * dimension];
    const std::uint64_t stride = slots[map.tensor_slot + 2 + 2 * dimension] * map.element_bytes;
    if (extent == 0) {
      fail<ArgumentError>(map.where, "a tensor map needs elements, but dimension {} is empty",
                          dimension);
    }
    if (extent > ir::i32.sign_bit()) {
      fail<ArgumentError>(map.where,
                          "a tensor map reaches {} elements along a dimension, but dimension {} "
                          "has {}; pass a part of the tensor",
                          grouped(ir::i32.sign_bit()), dimension, grouped(extent));
    }
    values.extents.at(inner) = extent;
    if (inner == 0) continue;
    if (extent > 1 && stride % granule != 0) {
      fail<ArgumentError>(map.where,
                          "a tensor map needs strides that are multiples of {} bytes, but that of "
                          "dimension {} is {}; pad it, or use copy_async",
                          granule, dimension, grouped(stride));
    }
    values.strides.at(inner) = extent > 1 ? stride : granule;
  }
  return values;
}

}  // namespace tessel::runtime
