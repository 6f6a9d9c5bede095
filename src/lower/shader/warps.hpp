// Warp operations over the lanes that are active, built from those that every lane reaches: a
// subgroup's, or exchanges through shared memory.
#pragma once

#include <optional>

#include "ir/builder.hpp"
#include "ir/profile.hpp"

namespace tessel::lower::shader {

class Warps {
 public:
  Warps(ir::Builder& builder, const ir::ShaderProfile& profile, ir::KnownDriver driver);

  /// A node's operation on these operands. An idle lane may get any value.
  ir::Node* build(const ir::Node& node, ir::Operands operands, ir::Node* active);
  /// A bit for each lane in which the condition holds.
  ir::Node* ballot(ir::Node* condition);
  /// The thread's number in its block, with x running fastest.
  ir::Node* thread();

 private:
  ir::Node* lane();
  ir::Node* scratch(std::optional<std::uint32_t>& memory, unsigned words, ir::Node* index);
  ir::Node* shuffle(ir::Node* value, ir::Node* from);
  ir::Node* shuffle_word(ir::Node* word, ir::Node* from);
  ir::Node* reduce_in_memory(ir::Collective how, ir::Node* value);
  ir::Node* sweep(ir::Op op, ir::Collective how, ir::Node* value, ir::Node* padding);
  ir::Node* collective(ir::Op op, ir::Collective how, ir::Node* value, ir::Node* active);
  ir::Node* covered_lanes(ir::Op op, ir::Collective how);

  ir::Builder& builder_;
  bool has_subgroups_;
  bool has_reductions_;
  /// In a branch or a loop, NVIDIA's driver (580) may put a reduction under another's condition.
  bool reduces_only_at_top_;
  ir::Type ballot_type_;
  unsigned size_;
  unsigned count_;
  std::optional<std::uint32_t> exchanges_;
  std::optional<std::uint32_t> ballots_;
};

}  // namespace tessel::lower::shader
