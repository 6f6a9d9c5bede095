// Notices a kernel that is traced again and again, as when a trace-time argument is a loop counter.
#pragma once

#include <optional>
#include <set>
#include <unordered_map>

#include "runtime/arguments.hpp"

namespace tessel::runtime {

class ChurnWatch {
 public:
  /// Notes a key that is new. Gives a warning, at most once for each kernel.
  std::optional<std::string> note(const Arguments& arguments);

 private:
  struct History {
    unsigned traces = 0;
    /// What each part of the key has been.
    std::vector<std::set<std::string>> values;
  };

  std::unordered_map<std::string, History> kernels_;
};

}  // namespace tessel::runtime
