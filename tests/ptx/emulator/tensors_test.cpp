// Tensor copies and their maps.
#include <fmt/format.h>

#include <numeric>

#include <tessel/ptx/tensor_map.hpp>

#include "ptx/emulator/kernels.hpp"

namespace tessel::test {
namespace {

using ptx::TensorMap;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Copies one box of 32-bit elements. The tile starts as `image`, and ends in it.
struct BoxCopy {
  TensorMap map;
  std::vector<int> corner;
  unsigned offset = 0;
  Words tensor = words_from(4096, [](unsigned i) { return i + 1; });
  Words image = words_from(1024, [](unsigned i) { return 10'000 + i; });

  unsigned elements() const {
    return std::accumulate(map.box.begin(), map.box.begin() + map.rank, 1U, std::multiplies());
  }

  void load() {
    run(
        fmt::format("mbarrier.arrive.expect_tx.shared.b64 _, [gate], {}; "
                    "cp.async.bulk.tensor.{}d.shared::cluster.global"
                    ".mbarrier::complete_tx::bytes [tile+{}], [map, {{{}}}], [gate];"
                    "again: mbarrier.try_wait.parity.shared.b64 p, [gate], 0; @!p bra again;",
                    4 * elements(), corner.size(), offset, fmt::join(corner, ", ")));
  }

  void store(std::string_view reduction = "") {
    run(fmt::format(
        "cp{}.async.bulk.tensor.{}d.global.shared::cta{}.bulk_group [map, {{{}}}], [tile+{}];"
        "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;",
        reduction.empty() ? "" : ".reduce", corner.size(), reduction, fmt::join(corner, ", "),
        offset));
  }

  void run(const std::string& copy) {
    ptx::Emulator emulator(
        ptx::load(R"(.version 8.0 .target sm_90 .address_size 64
      .entry k(.param .u64 p0, .param .align 64 .b8 m[128]) {
        .shared .align 1024 .b8 tile[4096]; .shared .b64 gate; .reg .b64 image, map; .reg .b32 at, word; .reg .pred p;
        ld.param.u64 image, [p0]; mov.u64 map, m; cvta.param.u64 map, map;
        mov.u32 word, %tid.x; mad.wide.u32 image, word, 4, image; mov.u32 at, tile; mad.lo.u32 at, word, 4, at;
        setp.ne.u32 p, word, 0; ld.u32 word, [image]; st.shared.u32 [at], word; fence.proxy.async; bar.sync 0;
        @p bra end; mbarrier.init.shared.b64 [gate], 1;)" +
                  copy + "end: bar.sync 0; ld.shared.u32 word, [at]; st.u32 [image], word; }"));
    map.address = emulator.attach(std::as_writable_bytes(std::span(tensor)));
    emulator.run("k", {.block = {1024}, .check = true},
                 {image, ptx::Argument::by_value(encode(map))});
  }

  /// For an element of the box: its word in the tile, and its word in the tensor if it has one.
  /// A store takes rows to the end of their last 16 bytes.
  std::pair<unsigned, std::optional<std::size_t>> places(unsigned element, bool stores) const {
    const unsigned word = offset / 4 + element;
    const unsigned turns = std::max(map.swizzle_bytes / 16, 1U);
    const unsigned in_tile = (word / 4 ^ word / 32 % turns) * 4 + word % 4;
    std::size_t in_tensor = 0;
    for (unsigned axis = 0; axis < map.rank; element /= map.box[axis++]) {
      const int position = corner[axis] + static_cast<int>(element % map.box[axis]);
      const auto extent = static_cast<int>(map.extents[axis]);
      if (position < 0 || position >= (stores && axis == 0 ? (extent + 3) / 4 * 4 : extent))
        return {in_tile, {}};
      in_tensor += static_cast<std::size_t>(position) * (axis == 0 ? 1 : map.strides[axis] / 4);
    }
    return {in_tile, in_tensor};
  }
};

TensorMap map_of(unsigned rank, unsigned swizzle = 0) {
  return {0,
          4,
          rank,
          {37, 5, 3, 2, 2},
          {0, 160, 800, 2400, 4800},
          {swizzle != 0 ? swizzle / 4 : 12, 3, 2, 2, 2},
          swizzle,
          TensorMap::Element::unsigned_integer};
}

TEST(TensorCopies, MoveBoxesOfEachRankAndSwizzle) {
  for (unsigned rank = 1; rank <= 5; ++rank) {
    for (const unsigned swizzle : {0U, 32U, 64U, 128U}) {
      for (std::vector<int> corner :
           {std::vector{0, 0, 0, 0, 0}, {32, 3, 2, 1, 0}, {-4, -1, 1, -1, 1}}) {
        corner.resize(rank);
        SCOPED_TRACE(fmt::format("swizzle {} at {}", swizzle, fmt::join(corner, ", ")));
        const BoxCopy before{map_of(rank, swizzle), corner, 384};
        BoxCopy expected = before;
        Words sums = before.tensor;
        for (unsigned i = 0; i < before.elements(); ++i) {
          const auto [in_tile, in_tensor] = before.places(i, false);
          expected.image[in_tile] = in_tensor ? before.tensor[*in_tensor] : 0;
          if (const auto stored = before.places(i, true).second)
            sums[*stored] += expected.tensor[*stored] = before.image[in_tile];
        }
        BoxCopy copy = before;
        copy.load();
        EXPECT_EQ(copy.image, expected.image);
        if (corner[0] < 0) continue;
        (copy = before).store();
        EXPECT_EQ(copy.tensor, expected.tensor);
        (copy = before).store(".add");
        EXPECT_EQ(copy.tensor, sums);
      }
    }
  }
}

TEST(TensorCopies, AddByTheTypeOfTheMap) {
  BoxCopy copy{map_of(1), {0}};
  copy.map.element = TensorMap::Element::floating;
  copy.tensor[0] = std::bit_cast<std::uint32_t>(1.5f);
  copy.image[0] = std::bit_cast<std::uint32_t>(2.25f);
  copy.store(".add");
  EXPECT_EQ(std::bit_cast<float>(copy.tensor[0]), 3.75f);
  EXPECT_THAT([&] { copy.store(".and"); }, ThrowsMessage<ptx::Fault>(HasSubstr("only by .add")));
  copy.map.element = TensorMap::Element::opaque;
  EXPECT_THAT([&] { copy.store(".add"); }, ThrowsMessage<ptx::Fault>(HasSubstr("`element`")));
}

TEST(TensorCopies, KeepTheRules) {
  const auto refuses = [](BoxCopy copy, const char* text) {
    EXPECT_THAT([&] { copy.store(); }, ThrowsMessage<Error>(HasSubstr(text)));
  };
  refuses({map_of(2), {0, 0}, 64}, "not aligned to 128");
  refuses({map_of(2), {1, 0}}, "starts at byte 4 of a row");
  refuses({map_of(2), {0, -1}}, "coordinate 1 is -1");
  refuses({map_of(2), {0}}, "has rank 2");
  const auto changed = [](void (*change)(TensorMap&)) {
    BoxCopy copy{map_of(2), {0, 0}};
    change(copy.map);
    return copy;
  };
  refuses(changed([](TensorMap& map) { map.strides[1] = 1 << 14; }), "out of bounds");
  refuses(changed([](TensorMap& map) { map.strides[1] = 148; }), "stride 1 is 148");
  refuses(changed([](TensorMap& map) { map.rank = 6; }), "rank is 6");
  refuses(changed([](TensorMap& map) { map.element_bytes = 3; }), "3 bytes");
  refuses(changed([](TensorMap& map) { map.extents[1] = 0; }), "extent 1 is 0");
  refuses(changed([](TensorMap& map) { map.box[1] = 257; }), "is 257");
  refuses(changed([](TensorMap& map) { map.box[0] = 6; }), "has 24 bytes");
  refuses(changed([](TensorMap& map) { map.swizzle_bytes = 32; }), "more than its swizzle's 32");
  refuses(changed([](TensorMap& map) { map.swizzle_bytes = 64; }), "shorter than their swizzle");
  Snippet{"cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [out, {r0}], [tile];"}.fault(
      Kind::illegal_operand, {"holds no tensor map"});
}

}  // namespace
}  // namespace tessel::test
