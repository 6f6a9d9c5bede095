#include "ptx/emulator/flights.hpp"

#include "ptx/emulator/block.hpp"
#include "support/failure.hpp"

namespace tessel::ptx::emulator {

void Flights::commit(const Warp& warp, const Op& op) {
  constexpr std::size_t max_groups = std::size_t{1} << 20;
  groups_.push_back(started_);
  if (groups_.size() <= max_groups) return;
  warp.block.fault(Fault::Kind::unsupported, {warp.thread(0), &op},
                   fmt::format("the warp has committed more than {} groups with no wait for them",
                               grouped(max_groups)));
}

std::uint32_t Flights::due(std::uint64_t pending) const {
  return groups_.size() > pending ? groups_[groups_.size() - 1 - pending] : landed_;
}

void Flights::land(std::uint64_t pending) {
  landed_ = due(pending);
  if (groups_.size() > pending)
    groups_.erase(groups_.begin(), groups_.end() - static_cast<std::ptrdiff_t>(pending));
}

void Flights::set(const Warp& warp, std::uint32_t index, Hold hold) {
  const std::size_t position = std::size_t{warp.frame()} + index;
  if (position >= holds_.size()) holds_.resize(position + 1);
  holds_[position] = hold;
}

void Flights::hold(const Warp& warp, const Op& product, std::span<const Slot> slots,
                   bool are_sums) {
  last_holder_ = started_;
  for (const Slot slot : slots) {
    if (slot.is_constant == 0) set(warp, slot.index, {&product, started_, are_sums});
  }
}

Flights::Hold Flights::hold_on(const Warp& warp, Flow::Register name) const {
  const std::size_t position = std::size_t{warp.frame()} + name.index;
  const bool is_held =
      !name.is_predicate && position < holds_.size() && holds_[position].number > landed_;
  return is_held ? holds_[position] : Hold();
}

/// Compilers move sums in flight from one name to another, and the assembler gives both one
/// register. So a move only passes the hold on.
void Flights::follow(const Warp& warp, const Op& op, Mask lanes) {
  const Program& program = warp.block.run.program;
  const Flow& flow = program.flow_of(op);
  if (lanes == 0 || (flow.results.empty() && flow.sources.empty())) return;
  const std::string_view mnemonic = program.origin_of(op).instruction->mnemonic();
  const auto report = [&](const Hold& hold, const char* use) {
    const Actor product{warp.thread(first_lane(lanes)), hold.product, {}, "started the product"};
    warp.block.fault(Fault::Kind::race, {product.thread, &op},
                     fmt::format("data race on a register: this {} comes before the "
                                 "wgmma.wait_group for a product that {} it",
                                 use, hold.is_sum ? "writes" : "reads"),
                     {&product, 1});
  };
  Hold moved;
  for (const std::vector<Flow::Register>& operand : flow.sources) {
    for (const Flow::Register source : operand) {
      if (const Hold hold = hold_on(warp, source); hold.is_sum) moved = hold;
    }
  }
  if (moved.is_sum && mnemonic != "mov") report(moved, "read");
  for (const Flow::Register result : flow.results) {
    const Hold hold = hold_on(warp, result);
    if (mnemonic == "mov") {
      if (!result.is_predicate) set(warp, result.index, moved);
    } else if (hold.product != nullptr && !(hold.is_sum && mnemonic == "wgmma")) {
      report(hold, "write");
    }
  }
}

}  // namespace tessel::ptx::emulator
