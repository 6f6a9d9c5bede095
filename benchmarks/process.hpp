// This process's use of memory, and other processes.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

namespace bench {

struct Ended {
  std::string output;
  /// The most that it had resident. That starts from what this process has at the time.
  double peak_bytes;
};

/// Runs a program, and waits for it. Throws if it fails, and `Unavailable` if it is missing.
Ended run_program(std::vector<std::string> command);
inline std::string output_of(std::vector<std::string> command) {
  return run_program(std::move(command)).output;
}

/// The one or two numbers that a probe has printed, over several runs in fresh processes.
class Samples {
 public:
  Samples(const std::string& probe, const std::string& argument)
      : command_{"/proc/self/exe", "--probe", probe, argument} {}

  /// Runs the probe once more. Returns false if it had nothing to measure.
  bool take();
  double median_of(std::size_t column) const;

 private:
  std::vector<std::string> command_;
  std::array<std::vector<double>, 2> columns_;
};

/// The most memory that this process has had resident.
double peak_resident_bytes();
double resident_bytes();

/// How often any thread has called any form of `operator new`.
std::size_t allocation_count();

}  // namespace bench
