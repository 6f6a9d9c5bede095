// NVIDIA's driver refuses a shader with 16 KiB of private memory, and Mesa's takes many seconds
// over one. So large private arrays move to a buffer, in which each thread has a part.
#include <bit>
#include <map>

#include "ir/rewriter.hpp"
#include "lower/shader/shader.hpp"
#include "lower/shader/warps.hpp"
#include "support/failure.hpp"
#include "support/rounding.hpp"

namespace tessel::lower::shader {
namespace {

using namespace ir;

constexpr std::uint32_t alignment = 16;
/// WebGPU can bind this much, and dispatch this many blocks.
constexpr std::uint64_t most_bound_bytes = std::uint64_t{64} << 20;
constexpr std::uint64_t most_blocks = 32768;

/// An address keeps its memory, which becomes a buffer at the scratch's own address.
class Spilling final : public Rewriter {
 public:
  Spilling(const Function& source, Builder& b,
           const std::map<std::uint32_t, std::uint64_t>& offsets, std::uint64_t thread_bytes,
           std::uint32_t blocks)
      : Rewriter(source, b) {
    const Interface& interface = source.interface;
    Node* block = b.binary(Op::urem, b.make(Op::block_id, i32, {}), blocks);
    Node* first =
        b.binary(Op::mul, block, std::uint64_t{interface.warp_count()} * interface.warp_size);
    Node* part = b.binary(
        Op::mul, b.binary(Op::add, first, Warps(b, {}, KnownDriver::other).thread()), thread_bytes);
    for (const Node* leaf : source.leaves()) {
      if (leaf->op != Op::base || !offsets.contains(leaf->type.memory)) continue;
      Node* own =
          b.make(Op::offset, leaf->type, {b.base(leaf->type.memory), part}, encode(Stride{1, 0}));
      bind(leaf, b.displace(own, static_cast<std::int64_t>(offsets.at(leaf->type.memory))));
    }
  }
};

}  // namespace

Function spill_arrays(const Function& kernel, const ShaderProfile& profile) {
  const std::vector<bool> used = used_memories(kernel);
  Interface interface = kernel.interface;
  std::map<std::uint32_t, std::uint64_t> offsets;
  std::uint64_t thread_bytes = 0;
  for (std::uint32_t i = 0; i < used.size(); ++i) {
    if (!used[i] || interface.memories[i].space != Space::local) continue;
    offsets[i] = thread_bytes;
    thread_bytes += round_up(interface.memories[i].bytes, alignment);
  }
  if (thread_bytes <= profile.spilled_bytes) return rebuild(kernel);
  const std::uint64_t room = profile.has_addresses ? Scratch::bytes : most_bound_bytes;
  const std::uint64_t block_bytes = thread_bytes * interface.warp_count() * interface.warp_size;
  if (block_bytes > room) {
    fail<TraceError>({},
                     "a block's arrays and long vectors of {} bytes exceed the {} that the device "
                     "has for them; use fewer threads",
                     grouped(block_bytes), grouped(room));
  }
  const Scratch scratch{
      interface.slot_count++,
      static_cast<std::uint32_t>(std::bit_floor(std::min(room / block_bytes, most_blocks)))};
  interface.scratch = scratch;
  for (const auto& [memory, offset] : offsets) {
    interface.memories[memory] = {.bytes = scratch.blocks * block_bytes,
                                  .alignment = alignment,
                                  .alias_group = offsets.begin()->first,
                                  .slot = scratch.slot,
                                  .contents = {}};
  }
  return rebuild_as<Spilling>(std::move(interface), kernel, offsets, thread_bytes, scratch.blocks);
}

}  // namespace tessel::lower::shader
