// This process's use of memory, and other processes.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace bench {

/// Runs a program, waits for it, and gives its standard output. Throws if it fails.
std::string output_of(std::vector<std::string> command);

/// The most memory that this process has had resident.
double peak_resident_bytes();
double resident_bytes();

/// How often any thread has called any form of `operator new`.
std::size_t allocation_count();

}  // namespace bench
