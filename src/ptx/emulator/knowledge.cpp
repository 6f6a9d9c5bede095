#include "ptx/emulator/knowledge.hpp"

#include <algorithm>
#include <array>
#include <bit>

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
  if (other.threads_.empty()) return;
  std::vector<Entry> both;
  both.reserve(std::max(threads_.size(), other.threads_.size()) + 1);
  auto own = threads_.begin();
  for (Entry entry : other.threads_) {
    for (; own != threads_.end() && own->thread < entry.thread; ++own) both.push_back(*own);
    if (own != threads_.end() && own->thread == entry.thread)
      entry.time = std::max(entry.time, own++->time);
    if (entry.time > all_) both.push_back(entry);
  }
  both.insert(both.end(), own, threads_.end());
  threads_ = std::move(both);
}

bool View::includes(const View& other) const {
  if (all_ < other.all_) return false;
  auto own = threads_.begin();
  for (const Entry& entry : other.threads_) {
    if (entry.time <= all_) continue;
    while (own != threads_.end() && own->thread < entry.thread) ++own;
    if (own == threads_.end() || own->thread != entry.thread || own->time < entry.time)
      return false;
  }
  return true;
}

struct Views::Node {
  /// One of its blocks. They all have the same bits above `bit`.
  std::uint32_t block;
  /// That which tells its sides apart. A leaf has 0, and a view.
  std::uint32_t bit;
  std::array<std::shared_ptr<const Node>, 2> sides;
  View view;

  std::size_t side_of(std::uint32_t number) const { return (number & bit) != 0 ? 1 : 0; }
};

namespace {

using Tree = std::shared_ptr<const Views::Node>;

Tree made(Views::Node node) { return std::make_shared<const Views::Node>(std::move(node)); }

/// It is one of its terms if it can be. Of two equal ones it is always the same, so that trees
/// which have come to say the same thing also come to share their nodes.
Tree sum_of(const Tree& a, const Tree& b) {
  if (a == nullptr || b == nullptr || a == b) return a != nullptr ? a : b;
  if (a->bit < b->bit || (a->bit == b->bit && b < a)) return sum_of(b, a);
  Views::Node sum{a->block, a->bit, a->sides, {}};
  if (const std::uint32_t parting = std::bit_floor(a->block ^ b->block); parting > a->bit) {
    sum.bit = parting;
    sum.sides = sum.side_of(a->block) == 0 ? std::array{a, b} : std::array{b, a};
  } else if (a->bit == 0) {
    if (a->view.includes(b->view)) return a;
    if (b->view.includes(a->view)) return b;
    sum.view = a->view;
    sum.view.add(b->view);
  } else if (a->bit > b->bit) {
    Tree& side = sum.sides[a->side_of(b->block)];
    side = sum_of(side, b);
    if (sum.sides == a->sides) return a;
  } else {
    for (const std::size_t i : {0U, 1U}) sum.sides[i] = sum_of(a->sides[i], b->sides[i]);
    if (sum.sides == a->sides) return a;
    if (sum.sides == b->sides) return b;
  }
  return made(std::move(sum));
}

}  // namespace

const View* Views::of(std::uint32_t block) const {
  const Node* node = root_.get();
  while (node != nullptr && node->bit != 0) node = node->sides[node->side_of(block)].get();
  return node != nullptr && node->block == block ? &node->view : nullptr;
}

void Views::add(std::uint32_t block, View view) {
  root_ = sum_of(root_, made({block, 0, {}, std::move(view)}));
}

void Views::add(const Views& other) { root_ = sum_of(root_, other.root_); }

}  // namespace tessel::ptx::emulator
