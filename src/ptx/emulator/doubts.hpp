// Follows values that were read from unwritten memory. Correct code reads such values and drops
// them, as a merge does one past its end, so the read is reported only once its value matters.
#pragma once

#include <unordered_map>

#include "ptx/emulator/program.hpp"

namespace tessel::ptx::emulator {

class Doubts {
 public:
  struct Read {
    const Op* op = nullptr;
    std::uint64_t address = 0;
    unsigned lane = 0;
    /// Whether bits of the value have been cleared since, perhaps to make room for a field.
    bool is_masked = false;
  };

  bool empty() const { return registers_.empty(); }
  void clear() { registers_.clear(); }

  /// A lane of a register gets such a value.
  void raise(const Warp& warp, Slot slot, unsigned lane, Read read);
  /// Null if the lane holds none.
  const Read* find(const Warp& warp, Slot slot, unsigned lane) const;
  /// Before an operation runs: passes doubts on to its results, or reports one.
  void follow(const Warp& warp, const Op& op);
  /// After a shuffle, in which each lane has taken the value of another.
  void exchange(const Warp& warp, Mask party, const std::array<unsigned, warp_size>& sources);

  [[noreturn]] static void report(const Warp& warp, unsigned lane, const Read& read,
                                  const Op* use = nullptr);

 private:
  struct Entry {
    Mask lanes = 0;
    std::array<Read, warp_size> reads;
  };

  /// Adds the doubts of a register in some lanes.
  void add(Entry& sum, const Warp& warp, Flow::Register source, Mask lanes) const;
  void require_none(const Warp& warp, const Op& op, Flow::Register source, Mask lanes) const;

  std::unordered_map<std::uint64_t, Entry> registers_;
};

}  // namespace tessel::ptx::emulator
