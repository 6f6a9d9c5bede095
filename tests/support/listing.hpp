// Reads listings of Tessel's IR, without minding the order or the names of the values.
#pragma once

#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace tessel::test {

struct Listing {
  /// How many lines have this operation, inside at least so many loops.
  int count(std::string_view operation, int least_loops = 0) const {
    std::istringstream lines(text);
    std::vector<int> loops = {0};
    int found = 0;
    for (std::string line; std::getline(lines, line);) {
      const std::size_t equals = line.find(" = ");
      std::string word;
      std::istringstream(equals == line.npos ? line : line.substr(equals + 3)) >> word;
      if (word == operation && loops.back() >= least_loops) ++found;
      if (word == "}") loops.pop_back();
      if (line.ends_with('{')) loops.push_back(loops.back() + (word == "for" || word == "loop"));
    }
    return found;
  }

  std::string text;
};

}  // namespace tessel::test
