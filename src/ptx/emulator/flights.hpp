// The `wgmma` products that a warp has started. Each is worked out at once, but its registers are
// not the threads' to touch until they have waited for it.
#pragma once

#include "ptx/emulator/program.hpp"

namespace tessel::ptx::emulator {

class Flights {
 public:
  /// Products are numbered from 1, and all warps of a group start the same ones.
  std::uint32_t start() { return ++started_; }
  std::uint32_t started() const { return started_; }
  void commit(const Warp& warp, const Op& op);
  /// The last product that must be complete if only this many groups may be in flight.
  std::uint32_t due(std::uint64_t pending) const;
  void land(std::uint64_t pending);

  /// In a checked launch, the last product takes these registers.
  void hold(const Warp& warp, const Op& product, std::span<const Slot> slots, bool are_sums);
  bool holds_registers() const { return last_holder_ > landed_; }
  /// Before an operation runs: reports one that touches them.
  void follow(const Warp& warp, const Op& op, Mask lanes);

  /// Whether it has passed a `wgmma.fence`.
  bool is_fenced = false;

 private:
  struct Hold {
    const Op* product = nullptr;
    std::uint32_t number = 0;
    /// Else it is a part of A, which may be read.
    bool is_sum = false;
  };

  /// With no product if the register is free.
  Hold hold_on(const Warp& warp, Flow::Register name) const;
  void set(const Warp& warp, std::uint32_t index, Hold hold);

  std::uint32_t started_ = 0;
  std::uint32_t landed_ = 0;
  std::uint32_t last_holder_ = 0;
  /// The last product of each group in flight.
  std::vector<std::uint32_t> groups_;
  /// By register.
  std::vector<Hold> holds_;
};

}  // namespace tessel::ptx::emulator
