// Optimising Metal.
#include <tessel/msl/optimize.hpp>

#include "fuzz/targets.hpp"

namespace tessel::fuzz {
namespace {

using tessel::msl::optimize;
using tessel::msl::Outcome;
using tessel::msl::Result;

bool check(std::string_view input) {
  const Result result = optimize(input);
  require((result.text == input) == (result.outcome != Outcome::rewritten),
          "only a rewrite changes the text");
  if (result.outcome == Outcome::declined) {
    const auto& [reason, line, offset] = result.decline;
    require(!reason.empty() && reason.find_first_of("\r\n") == reason.npos,
            "a decline gives one line of reason", reason);
    require(line > 0 && offset <= input.size(), "a decline has a place in the text", reason);
    require(result.kernel.empty() && result.scratch_bytes == 0, "a decline binds nothing");
    return false;
  }
  require(result.scratch_bytes % 16 == 0 &&
              result.scratch_bytes <= tessel::msl::Options().max_scratch_bytes,
          "the scratch is aligned and within its budget");
  if (result.outcome == Outcome::already_optimized) return true;
  const Result again = optimize(result.text);
  require(again.outcome == Outcome::already_optimized && again.text == result.text &&
              again.kernel == result.kernel && again.scratch_bytes == result.scratch_bytes,
          "a rewritten shader is taken again, unchanged", again.decline.reason);
  return true;
}

std::vector<std::string> seeds() {
  std::vector<std::string> all;
  for (const char* folder : {"msl/fixtures", "fuzz/seeds"}) {
    for (const std::string& shader : files_in(folder, ".metal")) {
      all.push_back(shader);
      all.push_back(optimize(shader).text);
    }
  }
  return all;
}

}  // namespace

const Target msl = {check, seeds, mutate_text};

}  // namespace tessel::fuzz
