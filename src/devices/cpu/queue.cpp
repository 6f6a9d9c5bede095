#include "devices/cpu/queue.hpp"

#include <bit>

namespace tessel::cpu {
namespace {

using runtime::Address;

std::byte* pointer_to(Address address) { return std::bit_cast<std::byte*>(address); }

class Marker final : public runtime::Marker {
 public:
  explicit Marker(Executor& executor)
      : executor_(executor), number_(executor.submit(Timestamp{time_})) {}

  bool done() const override { return executor_.has_finished(number_); }
  void wait() const override { executor_.wait_for(number_); }

  double seconds_since(const runtime::Marker& start) const override {
    return std::chrono::duration<double>(*time_ - *static_cast<const Marker&>(start).time_).count();
  }

 private:
  Executor& executor_;
  std::shared_ptr<Timestamp::Time> time_ = std::make_shared<Timestamp::Time>();
  std::uint64_t number_;
};

class Queue final : public runtime::Queue {
 public:
  explicit Queue(Executor& executor) : executor_(executor) {}

  void launch(const runtime::Program& program, const ir::Extents& blocks,
              std::span<const std::uint64_t> slots) override {
    executor_.submit(Launch{&static_cast<const Program&>(program), blocks}, slots);
  }

  void fill(Address target, std::uint64_t pattern, unsigned pattern_bytes,
            std::size_t count) override {
    executor_.submit(Fill{pointer_to(target), pattern, pattern_bytes, count});
  }

  void copy(Address target, Address source, std::size_t bytes) override {
    executor_.submit(Copy{pointer_to(target), pointer_to(source), bytes});
  }

  void upload(Address target, const void* source, std::size_t bytes) override {
    executor_.wait_for(
        executor_.submit(Copy{pointer_to(target), static_cast<const std::byte*>(source), bytes}));
  }

  void download(void* target, Address source, std::size_t bytes) override {
    executor_.wait_for(
        executor_.submit(Copy{static_cast<std::byte*>(target), pointer_to(source), bytes}));
  }

  std::unique_ptr<runtime::Marker> record() override { return std::make_unique<Marker>(executor_); }
  /// The marker's command is ahead of any later one already.
  void wait(const runtime::Marker& /*marker*/) override {}
  void finish() override { executor_.wait_for(executor_.submitted()); }

 private:
  Executor& executor_;
};

}  // namespace

std::unique_ptr<runtime::Queue> make_queue(Executor& executor) {
  return std::make_unique<Queue>(executor);
}

}  // namespace tessel::cpu
