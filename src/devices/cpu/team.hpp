// The threads that run one command after another. A leader offers each, and helpers stay for the
// next, since starting them anew takes longer than a small kernel does.
#pragma once

#include <atomic>
#include <cstdint>

#include <vector>

#include "devices/cpu/commands.hpp"

namespace tessel::cpu {

class Team {
 public:
  explicit Team(unsigned threads) : shares_(threads) {}

  /// Splits a command into shares. Gives how many more threads should now call `help`.
  unsigned offer(const Command& command, const std::uint64_t* slots);
  /// Works on what was offered, and returns when it is all done. `home` numbers the thread.
  void lead(std::size_t home);
  /// Works on each command that is offered, until `dismiss`, or until none has come for a while.
  void help(std::size_t home);
  void dismiss() { is_dismissed_ = true; }

  /// Whether a thread has found no room for its arrays since the last call.
  bool take_failure() { return has_failed_.load() && has_failed_.exchange(false); }

 private:
  static constexpr std::size_t cache_line = 64;

  struct alignas(cache_line) Share {
    std::atomic<std::uint64_t> next = 0;
    std::uint64_t end = 0;
  };

  void work(std::size_t home);

  std::vector<Share> shares_;
  /// Odd while helpers may join. The offer is on the same line, so that they fetch both at once.
  alignas(cache_line) std::atomic<std::uint64_t> round_ = 0;
  const Command* command_ = nullptr;
  const std::uint64_t* slots_ = nullptr;
  std::uint64_t share_count_ = 1;
  std::uint64_t least_ = 1;
  std::atomic<bool> is_dismissed_ = true;
  alignas(cache_line) std::atomic<unsigned> working_ = 0;
  alignas(cache_line) std::atomic<unsigned> helpers_ = 0;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace tessel::cpu
