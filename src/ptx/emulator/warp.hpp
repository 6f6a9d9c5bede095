// The threads of a warp. Each has its own place in the program, and those at one place run
// together.
#pragma once

#include <tessel/ptx/emulator.hpp>

#include "ptx/emulator/doubts.hpp"
#include "ptx/emulator/flights.hpp"
#include "ptx/emulator/knowledge.hpp"

namespace tessel::ptx::emulator {

class ThreadBlock;

template <class T>
  requires std::semiregular<T>
using PerLane = std::array<T, warp_size>;

/// A `cp.async` that has read its source, and has yet to write.
struct AsyncCopy {
  const Op* op;
  std::uint64_t address;
  std::array<std::byte, 16> bytes;
  unsigned size;
  /// How many groups its thread had committed before it.
  std::uint64_t group;
};

/// Why threads gave up their turn, a bit for each reason.
enum Stall : std::uint8_t { polls = 1, sleeps = 2, waits = 4 };

/// The last wait that a thread found unmet.
struct Wait {
  const Op* op = nullptr;
  /// The shared address of its mbarrier, if it has one.
  std::optional<std::uint32_t> barrier = {};
};

class Warp {
 public:
  /// No stack starts at a null pointer.
  static constexpr std::uint32_t stack_bottom = 16;
  static constexpr std::uint64_t max_local_bytes = std::uint64_t{512} << 10;

  Warp(ThreadBlock& of, unsigned position);

  /// Puts its threads at the start of the kernel.
  void start(Mask threads);
  /// Runs each thread for a while, or until it must wait. Gives the number of steps, at most
  /// `budget`.
  std::uint64_t run_turn(std::uint64_t budget);
  bool can_run() const { return runnable() != 0; }

  const Lanes& read(Slot slot) const { return banks_[slot.is_constant][slot.index]; }
  Lanes& write(Slot slot) { return frame_[slot.index]; }
  Mask read(Predicate predicate) const { return read(predicate, frame_offset_); }
  void write(Predicate predicate, Mask values, Mask lanes) {
    write(predicate, values, lanes, frame_offset_);
  }

  /// These take a lane that is not running, in its own frame.
  const Op& op_of(unsigned lane) const { return code_[pcs[lane] - 1]; }
  std::uint64_t read(Slot slot, unsigned lane) const {
    return slot.is_constant != 0 ? read(slot)[0] : registers_[frames[lane] + slot.index][lane];
  }
  void write(Slot slot, unsigned lane, std::uint64_t value) {
    registers_[frames[lane] + slot.index][lane] = value;
  }
  bool read_lane(Predicate predicate, unsigned lane) const {
    return has_lane(read(predicate, frames[lane]), lane);
  }
  void write_lane(Predicate predicate, unsigned lane, bool value) {
    write(predicate, value ? all_lanes : 0, Mask{1} << lane, frames[lane]);
  }

  void jump(Mask lanes, std::uint32_t target) {
    if (lanes == active_) {
      pc_ = target;
      return;
    }
    leave(lanes);
    for_lanes(lanes, [&](unsigned lane) { pcs[lane] = target; });
  }
  /// Takes running lanes aside, and notes their place in `pcs`. They go on from there.
  void leave(Mask lanes);
  void exit(Mask lanes);
  /// Makes a lane that is not running enter a function, in the frame that starts at this register.
  void enter(unsigned lane, const Routine& routine, std::uint32_t frame);
  /// Holds each lane until those of its `members` have come to an operation of the same kind and
  /// `tags`. Then calls `inner` once for them all.
  void gather(Mask lanes, const Lanes& members, const Lanes& tags);
  /// Says that the running lanes may be waiting for memory to change, so that others get to run.
  void poll() {
    fuel_ -= poll_cost;
    stalls |= polls;
  }
  void pause() {
    fuel_ -= poll_cost;
    stalls |= sleeps;
  }
  /// Ends the turn of the running lanes, some of which wait for another thread of the cluster.
  void give_way(Mask lanes, Wait wait) {
    for_lanes(lanes, [&](unsigned lane) { unmet[lane] = wait; });
    fuel_ = 0;
    stalls |= waits;
  }
  /// The same, and they run the operation again in their next turn.
  void retry(Mask lanes, const Op& op) {
    give_way(lanes, {&op});
    jump(lanes, static_cast<std::uint32_t>(&op - code_));
  }

  /// Grows a lane's stack. Gives where the new bytes start.
  std::uint32_t push(unsigned lane, std::uint64_t bytes, std::uint32_t alignment);
  std::byte* local(unsigned lane) { return local_.data() + lane * local_capacity_; }
  /// A byte for each of `local`, if the launch is checked.
  std::uint8_t* local_written(unsigned lane) {
    return local_written_.data() + lane * local_capacity_;
  }

  unsigned thread(unsigned lane) const { return number * warp_size + lane; }
  Mask active() const { return active_; }
  std::uint32_t frame() const { return frame_offset_; }

  ThreadBlock& block;
  const unsigned number;
  Mask living = 0;
  /// Those that wait for other lanes, and those that wait at a barrier of the block.
  Mask gathering = 0;
  Mask held = 0;
  Mask carry = 0;
  /// Those that have come to the cluster's barrier in its present phase, and those that have come
  /// and have yet to wait.
  Mask in_cluster_phase = 0;
  Mask owes_cluster_wait = 0;
  /// Of its last turn.
  unsigned stalls = 0;
  std::uint64_t clock = 0;
  Doubts doubts;
  PerLane<std::uint32_t> pcs{};
  PerLane<std::uint32_t> frames{};
  PerLane<std::uint32_t> stack_tops{};
  PerLane<std::vector<AsyncCopy>> copies;
  PerLane<std::uint64_t> committed_groups{};
  /// The copies that an mbarrier has taken over, which a wait for groups covers too.
  Views handed_copies;
  PerLane<std::uint32_t> bulk_groups{};
  PerLane<Wait> unmet{};
  Flights flights;
  /// Of each thread, as `setmaxnreg` counts them.
  unsigned register_count = 0;

 private:
  static constexpr std::int64_t fuel_per_run = 1 << 16;
  static constexpr std::int64_t poll_cost = fuel_per_run / 8;

  Mask runnable() const { return living & ~gathering & ~held; }
  Mask read(Predicate predicate, std::uint32_t frame) const {
    const Mask values = predicate.index == 0 ? all_lanes : predicates_[frame + predicate.index];
    return predicate.is_inverted != 0 ? ~values : values;
  }
  void write(Predicate predicate, Mask values, Mask lanes, std::uint32_t frame) {
    Mask& place = predicates_[frame + predicate.index];
    place = (place & ~lanes) | (values & lanes);
  }
  void choose_lanes(Mask candidates);
  void choose_among_parted(Mask candidates);
  void settle();

  const Op* code_;
  std::vector<Lanes> registers_;
  /// They have the same frames as the registers.
  std::vector<Mask> predicates_;
  std::array<const Lanes*, 2> banks_{};
  Lanes* frame_ = nullptr;
  std::uint32_t frame_offset_ = 0;

  Mask active_ = 0;
  std::uint32_t pc_ = 0;
  /// From here on, other lanes are behind the running ones, or level with them.
  std::uint32_t stop_ = 0;
  std::int64_t fuel_ = 0;
  PerLane<Mask> members_{};
  PerLane<std::uint32_t> tags_{};

  std::vector<std::byte> local_;
  std::vector<std::uint8_t> local_written_;
  std::size_t local_capacity_ = 0;
};

}  // namespace tessel::ptx::emulator
