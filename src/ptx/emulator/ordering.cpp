// How barriers, fences and atomics pass on what threads know.
#include <algorithm>

#include "ptx/emulator/block.hpp"
#include "ptx/emulator/control.hpp"
#include "support/failure.hpp"

namespace tessel::ptx::emulator {
namespace {

std::shared_ptr<const Knowledge> joined(const std::shared_ptr<const Knowledge>& a,
                                        const std::shared_ptr<const Knowledge>& b) {
  if (a == nullptr || b == nullptr || a == b) return a != nullptr ? a : b;
  const auto both = std::make_shared<Knowledge>(*a);
  both->add(*b);
  return both;
}

}  // namespace

Checker::Checker(ThreadBlock& block) : block_(block), written_(block.shared.size()) {}

void Checker::start() {
  number_ = static_cast<std::uint32_t>(block_.number);
  now_ = 1;
  Thread fresh;
  fresh.known = std::make_shared<const Knowledge>();
  threads_.assign(block_.run.block_size(), fresh);
  is_ahead_.assign(block_.warps.size(), false);
  exited_.clear();
  barriers_ = {};
  shadow_.clear();
  std::ranges::fill(written_, 0);
  offers_.clear();
}

std::uint32_t Checker::tick() {
  constexpr std::uint32_t last = (1U << 28) - 1;
  if (now_ == last) {
    throw Fault(Fault::Kind::step_limit,
                fmt::format("a checked block may synchronise at most {} times", grouped(last)));
  }
  return ++now_;
}

void Checker::acquire(Thread& thread, Strength scope) {
  thread.known = joined(thread.known, std::exchange(thread.seen_narrow, nullptr));
  if (scope != Strength::device || thread.seen_wide.empty()) return;
  const auto more = std::make_shared<Knowledge>(*thread.known);
  more->others.add(thread.seen_wide);
  if (const View* own = thread.seen_wide.of(number_)) more->own.add(*own);
  thread.known = more;
  thread.seen_wide = {};
}

void Checker::fence(unsigned thread, Ordering ordering) {
  Thread& own = threads_[thread];
  if (ordering.acquires) acquire(own, ordering.strength);
  is_ahead_[thread / warp_size] = true;
  if (!ordering.releases) return;
  own.fenced_narrow = {own.known, tick()};
  if (ordering.strength == Strength::device) own.fenced_wide = own.fenced_narrow;
}

/// An update passes on what earlier releases offered, and a store withdraws it.
void Checker::exchange_knowledge(unsigned thread, Ordering ordering, std::uint64_t address, Use use,
                                 bool is_update) {
  Thread& own = threads_[thread];
  const bool is_shared = window_of(address) == Window::shared;
  Offers& offers = is_shared ? offers_ : block_.run.offers;
  const bool is_wide = ordering.strength == Strength::device && !is_shared;
  if (use == Use::read) {
    const auto found = offers.find(address);
    if (found == offers.end()) return;
    if (found->second.block == number_)
      own.seen_narrow = joined(own.seen_narrow, found->second.narrow);
    if (is_wide) own.seen_wide.add(found->second.wide);
    own.saw_by_update |= is_update;
    if (ordering.acquires) acquire(own, ordering.strength);
    return;
  }
  if (!is_update) offers.erase(address);
  const Snapshot present = ordering.releases ? Snapshot{own.known, tick()} : Snapshot();
  const Snapshot& narrow = ordering.releases ? present : own.fenced_narrow;
  const Snapshot& wide = ordering.releases ? present : own.fenced_wide;
  if (narrow.known == nullptr) return;
  const auto with_own_past = [&](const Snapshot& snapshot) {
    auto all = std::make_shared<Knowledge>(*snapshot.known);
    all->own.add(thread, snapshot.time);
    return all;
  };
  Offer& offer = offers[address];
  offer.narrow = joined(std::exchange(offer.block, number_) == number_ ? offer.narrow : nullptr,
                        with_own_past(narrow));
  if (!is_wide || wide.known == nullptr) return;
  offer.wide.add(wide.known->others);
  offer.wide.add(number_, with_own_past(wide)->own);
}

void Checker::collect(Knowledge& sum, unsigned warp, Mask lanes) {
  const std::uint32_t time = tick();
  const Knowledge* last = nullptr;
  for_lanes(lanes, [&](unsigned lane) {
    const unsigned thread = warp * warp_size + lane;
    if (const Knowledge* known = threads_[thread].known.get(); std::exchange(last, known) != known)
      sum.add(*known);
    sum.own.add(thread, time);
  });
}

void Checker::synchronize(unsigned warp, Mask lanes) {
  if (!is_ahead_[warp]) return;
  const auto sum = std::make_shared<Knowledge>();
  collect(*sum, warp, lanes);
  for_lanes(lanes, [&](unsigned lane) { threads_[warp * warp_size + lane].known = sum; });
  is_ahead_[warp] = lanes != block_.warps[warp].living;
}

void Checker::arrive(unsigned barrier, unsigned warp, Mask lanes) {
  collect(barriers_.at(barrier), warp, lanes);
}

void Checker::depart(unsigned barrier, std::uint32_t warps) {
  const auto sum = std::make_shared<const Knowledge>(std::exchange(barriers_.at(barrier), {}));
  for (unsigned thread = 0; thread < threads_.size(); ++thread) {
    if (has_lane(warps, thread / warp_size)) threads_[thread].known = sum;
  }
}

/// In NVIDIA's own way of finding the last block, an atomic update and a barrier stand for the
/// fence on the reading side.
void Checker::pass_barrier(const Actor& first) {
  check_skipping(first);
  exited_.clear();
  const auto sum = std::make_shared<Knowledge>();
  sum->own.add_all(tick());
  const Knowledge* last = nullptr;
  for (Thread& thread : threads_) {
    if (std::exchange(thread.saw_by_update, false)) acquire(thread, Strength::device);
    if (std::exchange(last, thread.known.get()) != thread.known.get())
      sum->others.add(thread.known->others);
  }
  for (Thread& thread : threads_) {
    thread.known = sum;
    thread.last_store = nullptr;
  }
  is_ahead_.assign(is_ahead_.size(), false);
}

void Checker::note_exit(unsigned warp, Mask lanes) {
  for_lanes(lanes, [&](unsigned lane) { exited_.push_back(warp * warp_size + lane); });
}

/// A thread that has exited counts as arrived, unless it went around the barrier and on with the
/// work that follows it.
void Checker::check_skipping(const Actor& waiter) const {
  if (!waiter.op->details<BarrierForm>().is_aligned) return;
  const Program& program = block_.run.program;
  const Op* cleared = nullptr;
  for (const unsigned thread : exited_) {
    const Op* store = threads_[thread].last_store;
    if (store == nullptr || std::exchange(cleared, store) == store) continue;
    if (!leads_to(program, *waiter.op, *store) || leads_to(program, *store, *waiter.op)) continue;
    const Actor other{thread, store, {}, "went past it, and on to here"};
    block_.fault(Fault::Kind::divergent_barrier, waiter,
                 "only part of the block's living threads reach this barrier", {&other, 1});
  }
}

}  // namespace tessel::ptx::emulator
