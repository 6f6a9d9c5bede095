// A shader gets few parameters, so it is given only the words that it reads. Its threads are
// numbered along one axis, in whole warps if they work together.
#include <algorithm>

#include "ir/halves.hpp"
#include "ir/rewriter.hpp"
#include "lower/division.hpp"
#include "lower/shader/shader.hpp"

namespace tessel::lower::shader {
namespace {

using namespace ir;
using Source = Word::Source;

class Words final : public Rewriter {
 public:
  Words(const Function& source, Builder& builder, const ShaderProfile& profile)
      : Rewriter(source, builder) {
    const bool passes_addresses = profile.has_addresses && !profile.has_pointers;
    const std::vector<std::uint32_t> uses = count_uses(source);
    for (const Node* leaf : source.leaves()) {
      if (uses[leaf->id] == 0 || leaf->is_constant()) continue;
      if (leaf->op == Op::base && passes_addresses && source.memory_of(*leaf).cell == none)
        pair(source.memory_of(*leaf).slot);
      bind(leaf, value_of(*leaf));
    }
    if (!source.body().summary.has_report) return;
    if (passes_addresses) pair(report_slot);
    word(Source::slot_low, kernel_slot);
    for (const std::uint32_t axis : {0U, 1U, 2U}) word(Source::first_block, axis);
  }

 private:
  Node* word(Source from, std::uint64_t index) {
    std::vector<Word>& words = builder().function().interface.words;
    const auto [position, is_new] = positions_.try_emplace({from, index}, words.size());
    if (is_new) words.push_back({from, static_cast<std::uint32_t>(index)});
    return builder().make(Op::parameter, i32, {}, position->second);
  }

  Node* pair(std::uint64_t slot) {
    Node* low = word(Source::slot_low, slot);
    return join_halves(builder(), low, word(Source::slot_high, slot));
  }

  Node* divided(Op op, Node* value, unsigned divisor) {
    Node* result = builder().binary(op, value, divisor);
    if (result->op != op) return result;
    return expand_division(builder(), op, value, builder().constant(i32, divisor));
  }

  Node* thread_along(std::uint64_t axis) {
    const Extents& block = source().interface.block;
    Node* rest = builder().make(Op::thread_id, i32, {});
    unsigned threads = 1;
    for (std::uint64_t inner = 0; inner < axis; ++inner) threads *= block[inner];
    rest = divided(Op::udiv, rest, threads);
    const bool is_last = threads * block[axis] == source().interface.block_size();
    return is_last ? rest : divided(Op::urem, rest, block[axis]);
  }

  Node* value_of(const Node& leaf) {
    Builder& b = builder();
    switch (leaf.op) {
      case Op::parameter:
        return b.make(Op::bitcast, leaf.type,
                      {leaf.type.bits() == 64 ? pair(leaf.attribute)
                                              : word(Source::slot_low, leaf.attribute)});
      case Op::block_id:
        return b.binary(Op::add, Rewriter::rewrite(leaf),
                        word(Source::first_block, leaf.attribute));
      case Op::block_count: return word(Source::block_count, leaf.attribute);
      case Op::thread_id: return thread_along(leaf.attribute);
      case Op::lane_id:
      case Op::warp_id:
        return b.binary(leaf.op == Op::lane_id ? Op::urem : Op::udiv,
                        b.make(Op::thread_id, i32, {}), source().interface.warp_size);
      default: return Rewriter::rewrite(leaf);
    }
  }

  std::map<std::pair<Source, std::uint64_t>, std::size_t> positions_;
};

}  // namespace

Function assign_words(const Function& kernel, const ShaderProfile& profile, bool is_padded) {
  Interface interface = kernel.interface;
  interface.block = {
      is_padded ? interface.warp_count() * interface.warp_size : interface.block_size(), 1, 1};
  return rebuild_as<Words>(std::move(interface), kernel, profile);
}

}  // namespace tessel::lower::shader
