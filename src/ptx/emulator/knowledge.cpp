#include "ptx/emulator/knowledge.hpp"

#include <algorithm>

namespace tessel::ptx::emulator {

bool View::covers_alone(unsigned thread, std::uint32_t time) const {
  const auto found = std::ranges::lower_bound(threads_, thread, {}, &Entry::thread);
  return found != threads_.end() && found->thread == thread && time < found->time;
}

void View::add_all(std::uint32_t time) {
  if (time <= all_) return;
  all_ = time;
  std::erase_if(threads_, [&](const Entry& entry) { return entry.time <= all_; });
}

void View::add(unsigned thread, std::uint32_t time) {
  if (time <= all_) return;
  const auto found = std::ranges::lower_bound(threads_, thread, {}, &Entry::thread);
  if (found != threads_.end() && found->thread == thread) {
    found->time = std::max(found->time, time);
  } else {
    threads_.insert(found, {thread, time});
  }
}

void View::add(const View& other) {
  add_all(other.all_);
  for (const Entry& entry : other.threads_) add(entry.thread, entry.time);
}

const View* Views::of(std::uint32_t block) const {
  if (empty()) return nullptr;
  const auto found = std::ranges::lower_bound(*entries_, block, {}, &Entry::block);
  return found != entries_->end() && found->block == block ? found->view.get() : nullptr;
}

std::shared_ptr<const View> Views::joined(const std::shared_ptr<const View>& a,
                                          const std::shared_ptr<const View>& b) {
  if (a == b) return a;
  const auto both = std::make_shared<View>(*a);
  both->add(*b);
  return both;
}

void Views::add(std::uint32_t block, const View& view) {
  if (entries_.use_count() != 1)
    entries_ = std::make_shared<std::vector<Entry>>(empty() ? std::vector<Entry>() : *entries_);
  const auto added = std::make_shared<const View>(view);
  const auto found = std::ranges::lower_bound(*entries_, block, {}, &Entry::block);
  if (found != entries_->end() && found->block == block) {
    found->view = joined(found->view, added);
  } else {
    entries_->insert(found, {block, added});
  }
}

void Views::add(const Views& other) {
  if (empty()) entries_ = other.entries_;
  if (other.empty() || entries_ == other.entries_) return;
  std::vector<Entry> all;
  auto next = other.entries_->begin();
  for (const Entry& own : *entries_) {
    for (; next != other.entries_->end() && next->block < own.block; ++next) all.push_back(*next);
    const bool in_both = next != other.entries_->end() && next->block == own.block;
    all.push_back({own.block, in_both ? joined(own.view, next++->view) : own.view});
  }
  all.insert(all.end(), next, other.entries_->end());
  entries_ = std::make_shared<std::vector<Entry>>(std::move(all));
}

}  // namespace tessel::ptx::emulator
