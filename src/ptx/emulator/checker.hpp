// What a checked launch watches in one block: races, unwritten memory and skipped barriers.
#pragma once

#include <unordered_map>

#include "ptx/emulator/knowledge.hpp"
#include "ptx/emulator/program.hpp"
#include "ptx/emulator/shadow.hpp"

namespace tessel::ptx::emulator {

class ThreadBlock;
struct Actor;

enum class Use : std::uint8_t { read, write, update };

/// What the releases of some location offer to those that acquire it.
struct Offer {
  /// To any block.
  Views wide;
  /// To the block that released last.
  std::uint32_t block = 0;
  std::shared_ptr<const Knowledge> narrow;
};

using Offers = std::unordered_map<std::uint64_t, Offer>;

class Checker {
 public:
  explicit Checker(ThreadBlock& block);
  void start();

  /// An access that is in bounds, at a generic address. `is_silent` says that a write changes
  /// nothing.
  void observe(unsigned thread, const Op& op, std::uint64_t address, unsigned bytes, Use use,
               bool is_silent = false);
  /// Says whether these bytes of shared or local memory hold a value.
  void mark(unsigned thread, std::uint64_t address, unsigned bytes, bool is_written);

  void fence(unsigned thread, Ordering ordering);
  /// The lanes of a warp have met.
  void synchronize(unsigned warp, Mask lanes);
  /// A barrier of all living threads has completed.
  void pass_barrier(const Actor& first);
  /// The two halves of a barrier that counts some warps.
  void arrive(unsigned barrier, unsigned warp, Mask lanes);
  void depart(unsigned barrier, std::uint32_t warps);
  void note_exit(unsigned warp, Mask lanes);

 private:
  using Shared = std::shared_ptr<const Knowledge>;

  /// What a thread knew at a fence, and when.
  struct Snapshot {
    Shared known;
    std::uint32_t time = 0;
  };

  struct Thread {
    Shared known;
    /// What its relaxed reads were offered, which a fence of each scope would acquire.
    Shared seen_narrow;
    Views seen_wide;
    bool saw_by_update = false;
    Snapshot fenced_narrow;
    Snapshot fenced_wide;
    const Op* last_store = nullptr;
  };

  std::uint32_t tick();
  bool is_ordered(const Record& earlier, unsigned thread) const;
  void check_cell(Cell& cell, Record access, std::uint64_t address, bool is_silent);
  [[noreturn]] void report_race(const Record& access, const Record& earlier,
                                std::uint64_t address) const;
  std::uint8_t* written_at(unsigned thread, std::uint64_t address);
  void check_written(unsigned thread, const Op& op, std::uint64_t address, unsigned bytes);

  void exchange_knowledge(unsigned thread, Ordering ordering, std::uint64_t address, Use use,
                          bool is_update);
  void acquire(Thread& thread, Strength scope);
  /// Adds what these lanes know, and all that they have done.
  void collect(Knowledge& sum, unsigned warp, Mask lanes);
  void check_skipping(const Actor& waiter) const;

  ThreadBlock& block_;
  std::uint32_t number_ = 0;
  std::uint32_t now_ = 1;
  std::vector<Thread> threads_;
  /// For each warp, whether it has done or learned anything since all its lanes met.
  std::vector<bool> is_ahead_;
  /// Those that have exited since the last barrier.
  std::vector<unsigned> exited_;
  std::array<Knowledge, 16> barriers_;
  Shadow shadow_;
  std::vector<std::uint8_t> written_;
  Offers offers_;
};

}  // namespace tessel::ptx::emulator
