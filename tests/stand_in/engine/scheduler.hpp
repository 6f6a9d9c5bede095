// Runs the threads of a threadgroup in turn, each until it has to wait for others.
//
// When no lane of a warp can run, those that wait at the earliest site go on together. As sites are
// in the order of the source, lanes that left a branch or a loop wait there for the rest.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <exception>
#include <span>
#include <vector>

#include "stand_in/engine/code.hpp"
#include "stand_in/engine/fiber.hpp"
#include "stand_in/engine/memory.hpp"

namespace tessel::stand_in {

/// What a lane brings to a site where its warp meets.
struct Meeting {
  enum Kind { plain, barrier, gather, whole_warp, multiply } kind = plain;
  /// The lanes must agree on this. For a barrier it is the address spaces.
  std::uint64_t uniform = 0;
  std::uint64_t value = 0;
};

/// As `__Gathered` in include/runtime.h.
struct Gathered {
  std::array<std::uint64_t, 64> values;
  std::uint64_t active;
  std::uint64_t nonzero;
};

/// Matrices of 8 by 8, by rows.
struct Product {
  std::array<float, 64> a, b, sum;
};

class Scheduler {
 public:
  Scheduler(const Code& code, const Launch& launch, unsigned threads, Memory& memory);

  /// Runs every thread to its end, or throws what one of them gave to `abandon`.
  /// A new stack starts in `begin`, which must call `work`.
  void run(void (*begin)());

  // These are for the running thread.
  [[noreturn]] void work();
  [[noreturn]] void abandon(std::exception_ptr reason);
  unsigned thread() const { return current_; }
  bool on_own_stack(std::uintptr_t address) const;
  /// Lets the other threads run now and then.
  void poll();
  /// Gives the number of threads whose `predicate` holds.
  int meet_threadgroup(unsigned site, unsigned spaces, bool predicate);
  void meet_warp(unsigned site, const Meeting& meeting);
  /// What the warp's last meetings gave, and where its next product is gathered.
  const Gathered& gathered() const { return warps_[current_ >> warp_shift_].gathered; }
  Product& operands() { return warps_[current_ >> warp_shift_].operands; }
  const std::array<float, 64>& product() const { return warps_[current_ >> warp_shift_].product; }

 private:
  struct Thread {
    /// Null until the thread has had to wait.
    Continuation continuation = nullptr;
    std::span<std::byte> stack{};
    unsigned site = 0;
    unsigned polls = 0;
    Meeting meeting{};
  };

  struct Warp {
    unsigned runnable = 0;
    std::uint64_t waiting = 0;
    Gathered gathered{};
    Product operands{};
    std::array<float, 64> product{};
  };

  void stop_running();
  void release_warp(unsigned index);
  void hold_meeting(Warp& warp, unsigned first, std::uint64_t lanes);
  void release_threadgroup();
  void take_next();
  void switch_from(Continuation* from);
  void suspend();

  const Code& code_;
  Memory& memory_;
  unsigned warp_shift_;
  std::vector<Thread> threads_;
  std::vector<Warp> warps_;
  std::deque<unsigned> ready_;
  std::vector<unsigned> at_barrier_;
  int votes_ = 0;
  unsigned current_ = 0;
  void (*begin_)() = nullptr;
  std::vector<std::span<std::byte>> free_stacks_;
  std::size_t stack_count_ = 0;
  Continuation host_ = nullptr;
  std::exception_ptr failure_;
};

}  // namespace tessel::stand_in
