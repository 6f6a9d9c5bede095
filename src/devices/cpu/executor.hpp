// Runs commands one after another, each on all cores, while the host goes on.
#pragma once

#include <memory>

#include "devices/cpu/commands.hpp"

namespace tessel::cpu {

/// Any thread may use it. Commands are numbered from 1.
class Executor {
 public:
  explicit Executor(unsigned threads);
  /// All commands have finished.
  ~Executor();

  /// The cores that this process may use.
  static unsigned available_threads();

  /// Gives the command's number. It waits only while very many commands are queued.
  std::uint64_t submit(const Command& command, std::span<const std::uint64_t> slots = {});
  std::uint64_t submitted() const;
  bool has_finished(std::uint64_t number) const;
  /// Helps with the work until that command has finished.
  void wait_for(std::uint64_t number);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tessel::cpu
