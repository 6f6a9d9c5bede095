// The cases of the simd suite. Each splits its input into chunks, and a task takes one chunk.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "host_array.hpp"
#include "timing.hpp"

namespace bench::simd {

enum class Case { dot, filter, search, blend, dot_int8, transpose, sort };

inline constexpr std::array<std::string_view, 7> case_names = {
    "dot", "filter", "search", "blend", "dot-int8", "transpose-8x8", "sort-network"};

/// `filter` keeps the floats above this, which are about half.
inline constexpr float threshold = 0.5f;
/// `search` finds the first such byte, which lies in the last sixteenth of each chunk.
inline constexpr std::uint8_t needle = 0xff;
/// `blend` adds this many 256ths of one image to the other.
inline constexpr std::uint8_t opacity = 181;
/// Sums are kept in this many vectors, and `search` tests as many at a time.
inline constexpr unsigned unrolling = 4;
inline constexpr unsigned chunks = 8;

struct Problem {
  Problem(Case of, std::size_t bytes_of_input);

  Case id;
  /// Of each input, and of the output.
  std::size_t bytes;
  HostArray a;
  HostArray b;
};

/// What an implementation has written: elements, and a word for each chunk.
struct Output {
  std::vector<float> elements;
  std::vector<std::uint32_t> words;
};

struct Contender {
  Job job;
  std::function<Output()> output;
};

/// Runs the job once, and throws unless it agrees with plain C++.
void check_results(const Problem& problem, std::string_view name, const Contender& contender);

/// Throws `Unavailable` if the program was built without Highway.
Contender highway_contender(const Problem& problem, bool in_parallel);

}  // namespace bench::simd
