#include "process.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <system_error>

#include "report.hpp"
#include "timing.hpp"

namespace bench {

Ended run_program(std::vector<std::string> command) {
  constexpr int not_found = 127;
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::system_category());
  // After `fork`, unlike `posix_spawn`, the peak does not start from that of this process.
  const pid_t child = fork();
  if (child == 0) {
    dup2(ends[1], STDOUT_FILENO);
    execvp(arguments[0], arguments.data());
    _exit(not_found);
  }
  close(ends[1]);
  std::string output;
  std::array<char, 4096> block{};
  for (ssize_t count = 0; (count = read(ends[0], block.data(), block.size())) > 0;) {
    output.append(block.data(), static_cast<std::size_t>(count));
  }
  close(ends[0]);

  int status = 0;
  rusage usage{};
  if (child < 0 || wait4(child, &status, 0, &usage) != child)
    throw std::system_error(errno, std::system_category(), command[0]);
  if (WEXITSTATUS(status) == not_found) throw Unavailable("it needs " + command[0]);
  if (status != 0) throw std::runtime_error(command[0] + " failed");
  return {output, 1024 * static_cast<double>(usage.ru_maxrss)};
}

bool Samples::take() {
  std::istringstream output(output_of(command_));
  std::size_t column = 0;
  for (double value = 0; output >> value;) columns_.at(column++).push_back(value);
  return column > 0;
}

double Samples::median_of(std::size_t column) const { return median(columns_.at(column)); }

namespace {

double status_bytes(const std::string& key) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (double kibibytes = 0; word == key && status >> kibibytes) return 1024 * kibibytes;
  }
  throw std::runtime_error("/proc/self/status does not give " + key);
}

}  // namespace

// The peak that getrusage gives includes that of the parent process.
double peak_resident_bytes() { return status_bytes("VmHWM:"); }
double resident_bytes() { return status_bytes("VmRSS:"); }

}  // namespace bench
