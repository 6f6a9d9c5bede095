#include "devices/cpu/team.hpp"

#include <algorithm>
#include <new>

namespace tessel::cpu {
namespace {

/// A piece is this fraction of what is left of its share, so that the threads end together.
constexpr std::uint64_t piece_divisor = 8;
/// Some tens of microseconds.
constexpr int patience = 2000;

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#else
  asm volatile("isb");
#endif
}

}  // namespace

unsigned Team::offer(const Command& command, const std::uint64_t* slots) {
  const auto [items, trifle] = workload_of(command);
  command_ = &command;
  slots_ = slots;
  least_ = std::max<std::uint64_t>(trifle, 1);
  share_count_ = std::clamp<std::uint64_t>(items / least_, 1, shares_.size());
  std::uint64_t first = 0;
  for (std::size_t i = 0; i < share_count_; ++i) {
    shares_[i].next.store(first, std::memory_order_relaxed);
    first += items / share_count_ + (i < items % share_count_ ? 1 : 0);
    shares_[i].end = first;
  }
  is_dismissed_.store(false, std::memory_order_relaxed);
  ++round_;
  const auto wanted = static_cast<unsigned>(share_count_ - 1);
  const unsigned missing = wanted - std::min(wanted, helpers_.load());
  if (missing > 0) helpers_ += missing;
  return missing;
}

/// A thread starts on its own share, whose memory its cache may still hold from the last command.
void Team::work(std::size_t home) {
  for (std::size_t i = 0; i < share_count_; ++i) {
    Share& share = shares_[(home + i) % share_count_];
    std::uint64_t first = share.next.load(std::memory_order_relaxed);
    while (first < share.end) {
      const std::uint64_t left = share.end - first;
      const std::uint64_t end = first + std::min(left, std::max(least_, left / piece_divisor));
      if (!share.next.compare_exchange_weak(first, end, std::memory_order_relaxed)) continue;
      try {
        run_items(*command_, slots_, first, end);
      } catch (const std::bad_alloc&) {
        has_failed_ = true;
      }
      first = end;
    }
  }
}

void Team::lead(std::size_t home) {
  work(home);
  ++round_;
  for (int spins = 0;; spins = std::min(spins + 1, patience)) {
    const unsigned busy = working_.load();
    if (busy == 0) return;
    spins < patience ? relax() : working_.wait(busy);
  }
}

/// A helper is counted before it looks at the round again, so the leader either waits for it or has
/// already shut it out.
void Team::help(std::size_t home) {
  std::uint64_t served = 0;
  for (int spins = 0; spins < patience && !is_dismissed_; ++spins) {
    const std::uint64_t round = round_;
    if (round % 2 == 0 || round == served) {
      relax();
      continue;
    }
    ++working_;
    if (round_ == round) work(home);
    if (--working_ == 0) working_.notify_one();
    served = round;
    spins = 0;
  }
  --helpers_;
}

}  // namespace tessel::cpu
