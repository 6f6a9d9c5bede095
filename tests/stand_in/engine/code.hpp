// What the instrumenter tells the runtime about a shader.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "stand_in/program.hpp"

namespace tessel::stand_in {

/// Where a pointer came from.
struct Origin {
  enum Kind { unknown, bound, variable } kind = unknown;
  /// Among the regions that the launch binds, or among `Code::variables`.
  std::size_t index = 0;
};

/// A place where the shader calls the runtime. Sites are numbered in the order of the source, and
/// the end of a loop comes after all of its body.
struct Site {
  int line = 0;
  Origin origin{};
  unsigned alignment = 1;
  bool writes = false;
  bool atomic = false;
};

struct Code {
  void (*entry)() = nullptr;
  std::vector<Site> sites;
  /// Constants and static threadgroup memory.
  std::vector<Region> variables;
};

}  // namespace tessel::stand_in
