#include "devices/cpu/executor.hpp"

#include <oneapi/tbb/info.h>

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <utility>

#include "devices/cpu/team.hpp"

namespace tessel::cpu {
namespace {

constexpr std::size_t capacity = 256;
constexpr std::size_t usual_slot_count = 32;
constexpr std::uint64_t never = ~std::uint64_t{0};

}  // namespace

/// At most one task drains the ring. A thread that waits joins the arena, and so takes part.
class Executor::State {
 public:
  explicit State(unsigned threads)
      : arena_(static_cast<int>(threads)), team_(threads), ring_(capacity) {
    for (Entry& entry : ring_) entry.slots.reserve(usual_slot_count);
  }

  std::uint64_t submit(const Command& command, std::span<const std::uint64_t> slots) {
    const Workload workload = workload_of(command);
    std::unique_lock lock(mutex_);
    if (submitted == finished && workload.items <= workload.trifle) {
      run_items(command, slots.data(), 0, workload.items);
      ++submitted;
      return ++finished;
    }
    while (submitted - finished == capacity) {
      const std::uint64_t half_way = finished + capacity / 2;
      lock.unlock();
      wait_for(half_way);
      lock.lock();
    }
    Entry& entry = ring_[submitted % capacity];
    entry.command = command;
    entry.slots.assign(slots.begin(), slots.end());
    const std::uint64_t number = ++submitted;
    keep_draining();
    return number;
  }

  void wait_for(std::uint64_t number) {
    if (finished < number) help_until(number);
    if (team_.take_failure()) {
      throw OutOfMemory(
          "the CPU device has no room for a kernel's shared and private arrays; use "
          "smaller arrays, or smaller blocks");
    }
  }

  void shut_down() {
    arena_.execute([this] { group_.wait(); });
  }

  std::atomic<std::uint64_t> submitted = 0;
  std::atomic<std::uint64_t> finished = 0;

 private:
  struct Entry {
    Command command;
    std::vector<std::uint64_t> slots;
  };

  /// The mutex is held.
  void keep_draining() {
    if (is_draining_ || submitted == finished || finished >= pause_at_) return;
    is_draining_ = true;
    arena_.enqueue(group_.defer([this] { drain(); }));
  }

  void drain() {
    std::unique_lock lock(mutex_);
    while (finished < std::min<std::uint64_t>(submitted, pause_at_)) {
      lock.unlock();
      run(ring_[finished % capacity]);
      lock.lock();
      ++finished;
    }
    team_.dismiss();
    is_draining_ = false;
  }

  static std::size_t home() {
    return static_cast<std::size_t>(tbb::this_task_arena::current_thread_index());
  }

  void run(const Entry& entry) {
    for (unsigned missing = team_.offer(entry.command, entry.slots.data()); missing > 0;
         --missing) {
      group_.run([this] { team_.help(home()); });
    }
    team_.lead(home());
  }

  /// The drain pauses after that command, so that later ones cannot keep this thread waiting.
  void help_until(std::uint64_t number) {
    const std::scoped_lock only_waiter(waiting_);
    const auto pause_at = [this](std::uint64_t last) {
      const std::scoped_lock lock(mutex_);
      pause_at_ = last;
      keep_draining();
    };
    if (finished >= number) return;
    pause_at(number);
    arena_.execute([this] { group_.wait(); });
    pause_at(never);
  }

  tbb::task_arena arena_;
  tbb::task_group group_;
  Team team_;
  std::vector<Entry> ring_;
  std::mutex mutex_;
  std::mutex waiting_;
  bool is_draining_ = false;
  std::uint64_t pause_at_ = never;
};

Executor::Executor(unsigned threads) : state_(std::make_unique<State>(threads)) {}
Executor::~Executor() { state_->shut_down(); }

unsigned Executor::available_threads() {
  return static_cast<unsigned>(tbb::info::default_concurrency());
}

std::uint64_t Executor::submit(const Command& command, std::span<const std::uint64_t> slots) {
  return state_->submit(command, slots);
}

std::uint64_t Executor::submitted() const { return state_->submitted; }
bool Executor::has_finished(std::uint64_t number) const { return state_->finished >= number; }
void Executor::wait_for(std::uint64_t number) { state_->wait_for(number); }

}  // namespace tessel::cpu
