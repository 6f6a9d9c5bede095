// This process's use of memory, and other processes.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

namespace bench {

/// Runs a program, waits for it, and gives its standard output. Throws if it fails.
std::string output_of(std::vector<std::string> command);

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
