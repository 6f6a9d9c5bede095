#include "stand_in/engine/scheduler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "stand_in/finding.hpp"

namespace tessel::stand_in {
namespace {

constexpr unsigned polls_per_turn = 8;
constexpr std::uint64_t matrix_lanes = 0xffffffff;

void for_each_lane(std::uint64_t lanes, std::invocable<unsigned> auto visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<unsigned>(std::countr_zero(lanes)));
}

std::array<float, 64> multiply(const Product& operands) {
  std::array<float, 64> sum = operands.sum;
  for (std::size_t row = 0; row < 64; row += 8)
    for (std::size_t k = 0; k < 8; ++k)
      for (std::size_t column = 0; column < 8; ++column)
        sum[row + column] += operands.a[row + k] * operands.b[k * 8 + column];
  return sum;
}

}  // namespace

Scheduler::Scheduler(const Code& code, const Launch& launch, unsigned threads, Memory& memory)
    : code_(code),
      memory_(memory),
      warp_shift_(static_cast<unsigned>(std::countr_zero(launch.warp_size))),
      threads_(threads),
      warps_((threads + launch.warp_size - 1) / launch.warp_size) {}

void Scheduler::run(void (*begin)()) {
  begin_ = begin;
  for (unsigned i = 0; i < threads_.size(); ++i) {
    threads_[i].continuation = nullptr;
    ++warps_[i >> warp_shift_].runnable;
    ready_.push_back(i);
  }
  take_next();
  switch_from(&host_);
  if (failure_) std::rethrow_exception(failure_);
}

void Scheduler::work() {
  const std::span<std::byte> stack = threads_[current_].stack;
  Continuation finished = nullptr;
  std::exception_ptr failure;
  try {
    // Threads that never wait run one after another on this stack.
    do {
      threads_[current_].stack = stack;
      code_.entry();
      stop_running();
      if (ready_.empty()) break;
      take_next();
    } while (threads_[current_].continuation == nullptr);
    free_stacks_.push_back(stack);
  } catch (...) {
    failure = std::current_exception();
  }
  if (failure) abandon(std::move(failure));
  const bool all_done = warps_[current_ >> warp_shift_].runnable == 0;
  tessel_stand_in_switch(&finished, all_done ? host_ : threads_[current_].continuation);
  std::terminate();
}

void Scheduler::abandon(std::exception_ptr reason) {
  failure_ = std::move(reason);
  tessel_stand_in_switch(&threads_[current_].continuation, host_);
  std::terminate();
}

bool Scheduler::on_own_stack(std::uintptr_t address) const {
  const std::span<std::byte> stack = threads_[current_].stack;
  return address - reinterpret_cast<std::uintptr_t>(stack.data()) < stack.size();
}

void Scheduler::poll() {
  if (++threads_[current_].polls % polls_per_turn != 0) return;
  ready_.push_back(current_);
  suspend();
}

int Scheduler::meet_threadgroup(unsigned site, unsigned spaces, bool predicate) {
  threads_[current_].site = site;
  threads_[current_].meeting = {Meeting::barrier, spaces, predicate};
  at_barrier_.push_back(current_);
  stop_running();
  suspend();
  return votes_;
}

void Scheduler::meet_warp(unsigned site, const Meeting& meeting) {
  threads_[current_].site = site;
  threads_[current_].meeting = meeting;
  warps_[current_ >> warp_shift_].waiting |= std::uint64_t{1} << current_ % (1u << warp_shift_);
  stop_running();
  suspend();
}

void Scheduler::stop_running() {
  Warp& warp = warps_[current_ >> warp_shift_];
  if (--warp.runnable == 0 && warp.waiting != 0) release_warp(current_ >> warp_shift_);
  if (ready_.empty() && !at_barrier_.empty()) release_threadgroup();
}

void Scheduler::release_warp(unsigned index) {
  Warp& warp = warps_[index];
  const unsigned first = index << warp_shift_;
  unsigned earliest = ~0u;
  std::uint64_t lanes = 0;
  for_each_lane(warp.waiting, [&](unsigned lane) {
    const unsigned site = threads_[first + lane].site;
    if (site < earliest) lanes = 0;
    if (site <= earliest) lanes |= std::uint64_t{1} << lane;
    earliest = std::min(earliest, site);
  });
  hold_meeting(warp, first, lanes);
  warp.waiting &= ~lanes;
  warp.runnable = static_cast<unsigned>(std::popcount(lanes));
  // The warp goes on at once, while its stacks are in the cache.
  for (unsigned lane = 1u << warp_shift_; lane-- > 0;)
    if ((lanes >> lane & 1) != 0) ready_.push_front(first + lane);
}

void Scheduler::hold_meeting(Warp& warp, unsigned first, std::uint64_t lanes) {
  const Thread& leader = threads_[first + static_cast<unsigned>(std::countr_zero(lanes))];
  const Meeting::Kind kind = leader.meeting.kind;
  const auto refuse = [&](const char* message) {
    throw Finding(Finding::Kind::divergence, code_.sites[leader.site].line, message);
  };
  for_each_lane(lanes, [&](unsigned lane) {
    if (threads_[first + lane].meeting.uniform != leader.meeting.uniform)
      refuse("the lanes differ in an argument that must be the same for all");
  });
  if ((kind == Meeting::whole_warp || kind == Meeting::multiply) && lanes != matrix_lanes)
    refuse("a matrix operation is not reached by all 32 lanes");

  if (kind == Meeting::multiply) warp.product = multiply(warp.operands);
  if (kind == Meeting::barrier) {
    for_each_lane(lanes, [&](unsigned lane) {
      memory_.warp_barrier(first + lane, static_cast<unsigned>(leader.meeting.uniform));
    });
  }
  if (kind == Meeting::gather) {
    warp.gathered.values.fill(poison);
    warp.gathered.active = lanes;
    warp.gathered.nonzero = 0;
    for_each_lane(lanes, [&](unsigned lane) {
      warp.gathered.values[lane] = threads_[first + lane].meeting.value;
      warp.gathered.nonzero |= std::uint64_t{warp.gathered.values[lane] != 0} << lane;
    });
  }
}

void Scheduler::release_threadgroup() {
  std::ranges::sort(at_barrier_);
  const Thread& leader = threads_[at_barrier_.front()];
  votes_ = 0;
  for (const unsigned index : at_barrier_) {
    const Thread& thread = threads_[index];
    if (thread.site != leader.site)
      throw Finding(Finding::Kind::divergence, code_.sites[leader.site].line,
                    fmt::format("thread {} waits at this barrier, and thread {} at one on line {}",
                                at_barrier_.front(), index, code_.sites[thread.site].line));
    votes_ += static_cast<int>(thread.meeting.value);
    ++warps_[index >> warp_shift_].runnable;
    ready_.push_back(index);
  }
  memory_.barrier(static_cast<unsigned>(leader.meeting.uniform));
  at_barrier_.clear();
}

void Scheduler::take_next() {
  current_ = ready_.front();
  ready_.pop_front();
}

void Scheduler::switch_from(Continuation* from) {
  Thread& next = threads_[current_];
  if (next.continuation == nullptr) {
    if (free_stacks_.empty()) free_stacks_.push_back(fiber_stack(stack_count_++));
    next.stack = free_stacks_.back();
    free_stacks_.pop_back();
    next.continuation = begin_on(next.stack, begin_);
  }
  tessel_stand_in_switch(from, next.continuation);
}

void Scheduler::suspend() {
  const unsigned self = current_;
  take_next();
  if (current_ != self) switch_from(&threads_[self].continuation);
}

}  // namespace tessel::stand_in
