// Which accesses of other threads are ordered before a thread's next: a sparse vector clock.
//
// Each block has one clock, which ticks when any of its threads synchronises. Threads that have
// passed a barrier share one value, in which one number speaks for their whole block.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace tessel::ptx::emulator {

/// What is known of one block: the accesses before a time, of all threads or of some.
class View {
 public:
  bool covers(unsigned thread, std::uint32_t time) const {
    return time < all_ || covers_alone(thread, time);
  }
  void add_all(std::uint32_t time);
  void add(unsigned thread, std::uint32_t time);
  void add(const View& other);
  bool includes(const View& other) const;

 private:
  struct Entry {
    unsigned thread;
    std::uint32_t time;
  };

  bool covers_alone(unsigned thread, std::uint32_t time) const;

  std::uint32_t all_ = 0;
  /// In order of their threads.
  std::vector<Entry> threads_;
};

/// What is known of several blocks, in a radix tree of their numbers. Copies and sums share their
/// nodes, so a sum costs only as much as its terms differ.
class Views {
 public:
  struct Node;

  /// Null if nothing is.
  const View* of(std::uint32_t block) const;
  void add(std::uint32_t block, View view);
  void add(const Views& other);
  bool empty() const { return root_ == nullptr; }

 private:
  std::shared_ptr<const Node> root_;
};

struct Knowledge {
  View own;
  Views others;

  void add(const Knowledge& more) {
    own.add(more.own);
    others.add(more.others);
  }
};

}  // namespace tessel::ptx::emulator
